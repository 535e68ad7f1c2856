# The classes of `assetgen classify`. A name has no namespace, overload or in-place underscore.
# An exact name wins over a glob, and an earlier glob over a later one.
weight_packing: >-
  *_prepack *_unpack create_*_context
pointwise: >-
  __and__ __iand__ __ilshift__ __ior__ __irshift__ __ixor__ __lshift__ __or__ __rshift__ __xor__ _add_relu
  _conj_physical abs absolute acos acosh add add_relu add_scalar addcdiv addcmul angle arccos arccosh arcsin
  arcsinh arctan arctan2 arctanh asin asinh atan atan2 atanh bitwise_* ceil celu clamp clamp_max clamp_min
  clip clone complex conj_physical copysign cos cosh deg2rad digamma div divide elu eq erf erfc erfinv exp
  exp2 expm1 fix float_power floor floor_divide fmax fmin fmod frac frexp gcd ge gelu greater greater_equal gt
  hardshrink hardsigmoid hardswish hardtanh heaviside hypot i0 igamma igammac isclose isfinite isinf isnan
  isneginf isposinf isreal lcm ldexp le leaky_relu lerp less less_equal lgamma log log10 log1p log2
  log_sigmoid logaddexp logaddexp2 logical_* logit lt masked_fill maximum minimum mish mul mul_relu
  mul_scalar multiply mvlgamma nan_to_num ne neg negative nextafter not_equal polar polygamma positive pow
  prelu rad2deg reciprocal relu relu6 remainder round rrelu rsqrt rsub selu sgn sigmoid sign signbit silu sin
  sinc sinh softplus softshrink special_* sqrt square sub subtract tan tanh threshold true_divide trunc where
  xlogy
norm: >-
  *batch_norm* *group_norm *instance_norm *layer_norm *rms_norm _weight_norm renorm
softmax: >-
  *softmax special_log_softmax special_softmax
reduction: >-
  _aminmax all allclose amax amin aminmax any argmax argmin count_nonzero dist equal frobenius_norm kthvalue
  linalg_matrix_norm linalg_norm linalg_vector_norm logsumexp max mean median min mode nanmean nanmedian
  nanquantile nansum norm norm_except_dim nuclear_norm prod quantile special_logsumexp std std_mean sum trace
  trapezoid var var_mean
scan: >-
  cummax cummin cumprod cumsum cumulative_trapezoid logcumsumexp
view: >-
  _reshape_alias _unsafe_view adjoint alias as_strided atleast_* broadcast_tensors broadcast_to chunk conj
  contiguous detach diagonal dsplit expand expand_as flatten hsplit imag mH mT matrix_H moveaxis movedim
  narrow numpy_T permute ravel real reshape reshape_as resolve_conj resolve_neg select slice split
  split_with_sizes squeeze swapaxes swapdims t tensor_split transpose unbind unflatten unfold unsqueeze view
  view_as view_as_complex view_as_real vsplit
convolution: >-
  _convolution* conv1d* conv2d* conv3d* conv_tbc conv_transpose* convolution run_conv2d_context
  run_tconv2d_context
matrix_product: >-
  addbmm addmm addmv addr baddbmm bilinear bmm chain_matmul dot einsum ger inner kron linalg_matmul
  linalg_matrix_power linalg_multi_dot linalg_vecdot linear linear_* matmul matrix_power mm mv outer
  run_linear_context tensordot vdot
pooling: >-
  *avg_pool* *max_pool*
resampling: >-
  *upsample_* grid_sampler*
padding: >-
  constant_pad_nd pad reflection_pad* replication_pad*
recurrent: >-
  gru gru_cell lstm lstm_cell quantized_gru* quantized_lstm* quantized_rnn_* rnn_relu* rnn_tanh*
attention: >-
  _native_multi_head_attention _transformer_encoder_layer_fwd scaled_dot_product_attention
embedding: >-
  embedding embedding_4bit embedding_bag* embedding_byte
indexing: >-
  diagonal_scatter gather index_add index_copy index_fill index_put index_select masked_scatter masked_select
  put scatter scatter_add scatter_reduce select_scatter slice_scatter take take_along_dim
concatenation: >-
  cat cat_relu column_stack concat concatenate dstack hstack row_stack stack vstack
sorting: >-
  argsort msort sort topk
loss: >-
  *_loss binary_cross_entropy* kl_div nll_loss2d nll_loss_nd
fourier_transform: >-
  fft_fft fft_fft2 fft_fftn fft_hfft* fft_ifft fft_ifft2 fft_ifftn fft_ihfft* fft_irfft* fft_rfft fft_rfft2
  fft_rfftn istft stft
dropout: >-
  *dropout
random: >-
  bernoulli binomial cauchy exponential geometric log_normal multinomial normal poisson rand rand_like randint
  randint_like randn randn_like random randperm uniform
creation: >-
  *_window arange empty empty_like empty_strided eye full full_like linspace logspace new_empty new_full
  new_ones new_zeros ones ones_like scalar_tensor zeros zeros_like
conversion: >-
  _to_copy to type_as
quantization: >-
  dequantize fake_quantize_* quantize_per_*
