# Each operator, and how many models use it.
models:
- convnext
- deeplabv3
- efficientnet_b0
- espcn
- keyword_spotter
- lraspp
- lstm_tagger
- lstm_tagger_int8
- mnasnet
- mobilenet_v2
- mobilenet_v2_int8
- mobilenet_v3_large_int8
- mobilenet_v3_small
- recommender
- resnet18
- shufflenet_v2
- shufflenet_v2_int8
- speech_recognizer_int8
- squeezenet1_1
- ssdlite
- swin_transformer
- transformer_classifier
- vision_transformer
root_operators:
  aten::Int.Tensor: 6
  aten::IntImplicit: 1
  aten::__contains__.int_list: 1
  aten::__getitem__.Dict_str: 2
  aten::__getitem__.t: 1
  aten::__not__: 3
  aten::_convolution: 1
  aten::_pack_padded_sequence: 2
  aten::_pad_packed_sequence: 2
  aten::_set_item.str: 2
  aten::abs: 1
  aten::adaptive_avg_pool2d: 12
  aten::add.Scalar: 1
  aten::add.Tensor: 7
  aten::add.int: 1
  aten::add_.Scalar: 1
  aten::add_.Tensor: 7
  aten::append.t: 2
  aten::arange: 1
  aten::arange.start: 3
  aten::arange.start_step: 1
  aten::argmax: 1
  aten::as_tensor.list: 2
  aten::batch_norm: 3
  aten::cat: 6
  aten::chunk: 2
  aten::clamp: 1
  aten::clamp_min: 1
  aten::contiguous: 5
  aten::conv2d: 1
  aten::dequantize.self: 3
  aten::dict: 2
  aten::dim: 5
  aten::div.Tensor: 3
  aten::div.Tensor_mode: 2
  aten::dropout_: 1
  aten::embedding: 4
  aten::embedding_bag.padding_idx: 1
  aten::empty_like: 2
  aten::eq.Scalar: 2
  aten::eq.int: 5
  aten::exp: 1
  aten::expand: 2
  aten::expand_as: 1
  aten::fill_.Tensor: 1
  aten::flatten.using_ints: 10
  aten::floor_divide: 3
  aten::floordiv.int: 1
  aten::format: 6
  aten::gelu: 5
  aten::group_norm: 1
  aten::gru.input: 1
  aten::gt.int: 6
  aten::hardsigmoid: 5
  aten::hardswish_: 4
  aten::index.Tensor: 3
  aten::index_select: 2
  aten::layer_norm: 5
  aten::len.t: 7
  aten::linear: 2
  aten::list.t: 4
  aten::log: 1
  aten::log_softmax.int: 2
  aten::lstm.data: 1
  aten::masked_fill.Scalar: 1
  aten::masked_fill_.Scalar: 1
  aten::matmul: 2
  aten::max.dim: 1
  aten::max_pool1d: 1
  aten::max_pool2d: 4
  aten::mean.dim: 4
  aten::meshgrid.indexing: 1
  aten::mm: 1
  aten::mul.Tensor: 9
  aten::mul.int: 1
  aten::ne.Scalar: 2
  aten::ne.int: 6
  aten::ne.int_list: 2
  aten::ne.str: 2
  aten::new_zeros: 1
  aten::norm.ScalarOpt_dim: 1
  aten::numel: 3
  aten::pad: 3
  aten::permute: 5
  aten::pixel_shuffle: 1
  aten::pow.Tensor_Scalar: 2
  aten::quantize_per_tensor: 3
  aten::quantized_lstm.data: 1
  aten::quantized_lstm.input: 1
  aten::relu: 2
  aten::relu_: 2
  aten::remainder.Scalar: 1
  aten::repeat: 1
  aten::reshape: 5
  aten::roll: 1
  aten::rsub.Scalar: 1
  aten::scaled_dot_product_attention: 2
  aten::scatter_.src: 2
  aten::select.int: 8
  aten::sigmoid: 3
  aten::silu_: 1
  aten::size: 10
  aten::size.int: 10
  aten::slice.Tensor: 5
  aten::slice.t: 2
  aten::softmax.int: 4
  aten::sort: 2
  aten::squeeze.dim: 4
  aten::stack: 1
  aten::std.dim: 1
  aten::stft: 1
  aten::sub.Tensor: 3
  aten::sub.int: 3
  aten::t: 1
  aten::tanh: 2
  aten::to.dtype: 4
  aten::to.dtype_layout: 1
  aten::to.prim_Device: 2
  aten::topk: 2
  aten::transpose.int: 7
  aten::unflatten.int: 2
  aten::unique_consecutive: 1
  aten::unsqueeze: 6
  aten::upsample_bilinear2d.vec: 2
  aten::view: 6
  aten::zeros: 4
  aten::zeros_like: 1
  prepacked::conv2d_clamp_run: 14
  prepacked::linear_clamp_run: 11
  prim::NumToTensor.Scalar: 5
  prim::RaiseException: 11
  prim::Uninitialized: 3
  prim::device: 4
  prim::dtype: 4
  prim::type: 2
  prim::unchecked_cast: 2
  quantized::add: 2
  quantized::cat: 1
  quantized::conv2d.new: 3
  quantized::conv2d_relu.new: 3
  quantized::hardswish: 1
  quantized::linear: 3
  quantized::linear_dynamic: 2
  quantized::mul: 1
# The dtypes of the tensors that reach each.
dtypes:
  aten::_convolution: [float32]
  aten::_pack_padded_sequence: [float32, int64]
  aten::_pad_packed_sequence: [float32, int64]
  aten::abs: [complex64]
  aten::adaptive_avg_pool2d: [float32, quint8]
  aten::add.Scalar: [float32]
  aten::add.Tensor: [float32, float64, int64]
  aten::add_.Scalar: [int64]
  aten::add_.Tensor: [float32]
  aten::argmax: [float32]
  aten::batch_norm: [float32]
  aten::cat: [float32]
  aten::chunk: [float32, quint8]
  aten::clamp: [float32]
  aten::clamp_min: [float32]
  aten::contiguous: [float32, quint8]
  aten::conv2d: [float32]
  aten::dequantize.self: [quint8]
  aten::div.Tensor: [float32, float64, int64]
  aten::div.Tensor_mode: [int64]
  aten::dropout_: [float32]
  aten::embedding: [float32, int64]
  aten::embedding_bag.padding_idx: [float32, int64]
  aten::empty_like: [int64]
  aten::eq.Scalar: [float32, int64]
  aten::exp: [float32]
  aten::expand: [float32]
  aten::expand_as: [float32]
  aten::fill_.Tensor: [float32]
  aten::flatten.using_ints: [float32, quint8]
  aten::floor_divide: [int64]
  aten::gelu: [float32]
  aten::group_norm: [float32]
  aten::gru.input: [float32]
  aten::hardsigmoid: [float32, quint8]
  aten::hardswish_: [float32]
  aten::index.Tensor: [bool, float32, int64]
  aten::index_select: [float32, int64]
  aten::layer_norm: [float32]
  aten::linear: [float32]
  aten::log: [float32]
  aten::log_softmax.int: [float32]
  aten::lstm.data: [float32, int64]
  aten::masked_fill.Scalar: [bool, float32]
  aten::masked_fill_.Scalar: [bool, float32]
  aten::matmul: [float32]
  aten::max.dim: [float32]
  aten::max_pool1d: [float32]
  aten::max_pool2d: [float32, quint8]
  aten::mean.dim: [float32, quint8]
  aten::meshgrid.indexing: [float32]
  aten::mm: [float32]
  aten::mul.Tensor: [float32, float64, int64]
  aten::ne.Scalar: [float32, int64]
  aten::new_zeros: [float32]
  aten::norm.ScalarOpt_dim: [float32]
  aten::pad: [float32]
  aten::permute: [float32]
  aten::pixel_shuffle: [float32]
  aten::pow.Tensor_Scalar: [float32, int64]
  aten::quantize_per_tensor: [float32]
  aten::quantized_lstm.data: [float32, int64]
  aten::quantized_lstm.input: [float32]
  aten::relu: [float32]
  aten::relu_: [float32]
  aten::remainder.Scalar: [int64]
  aten::repeat: [float32]
  aten::reshape: [float32]
  aten::roll: [float32]
  aten::rsub.Scalar: [int64]
  aten::scaled_dot_product_attention: [float32]
  aten::scatter_.src: [int64]
  aten::select.int: [float32, int64]
  aten::sigmoid: [float32]
  aten::silu_: [float32]
  aten::slice.Tensor: [float32]
  aten::softmax.int: [float32]
  aten::sort: [int64]
  aten::squeeze.dim: [float32]
  aten::stack: [float32]
  aten::std.dim: [float32]
  aten::stft: [float32]
  aten::sub.Tensor: [float32]
  aten::t: [float32]
  aten::tanh: [float32]
  aten::to.dtype: [float32, float64, int64]
  aten::to.dtype_layout: [float32]
  aten::to.prim_Device: [int64]
  aten::topk: [float32]
  aten::transpose.int: [float32, quint8]
  aten::unflatten.int: [float32]
  aten::unique_consecutive: [int64]
  aten::unsqueeze: [float32]
  aten::upsample_bilinear2d.vec: [float32]
  aten::view: [float32, quint8]
  aten::zeros_like: [bool]
  prepacked::conv2d_clamp_run: [float32]
  prepacked::linear_clamp_run: [float32]
  quantized::add: [quint8]
  quantized::cat: [quint8]
  quantized::conv2d.new: [quint8]
  quantized::conv2d_relu.new: [quint8]
  quantized::hardswish: [quint8]
  quantized::linear: [quint8]
  quantized::linear_dynamic: [float32]
  quantized::mul: [quint8]
