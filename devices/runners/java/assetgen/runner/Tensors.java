package assetgen.runner;

import java.io.FileInputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import org.pytorch.MemoryFormat;
import org.pytorch.Tensor;

/** Between tensors and contiguous little-endian bytes, which is the order of every Android ABI. */
final class Tensors {
  private Tensors() {}

  static Tensor read(String path, String dtype, String[] sizes) throws IOException {
    long[] shape = new long[sizes.length];
    for (int axis = 0; axis < shape.length; axis++) {
      shape[axis] = Long.parseLong(sizes[axis]);
    }
    ByteBuffer data = readDirect(path);
    switch (dtype) {
      case "uint8":
        return Tensor.fromBlobUnsigned(data, shape);
      case "int8":
        return Tensor.fromBlob(data, shape);
      case "int32":
        return Tensor.fromBlob(data.asIntBuffer(), shape);
      case "int64":
        return Tensor.fromBlob(data.asLongBuffer(), shape);
      case "float32":
        return Tensor.fromBlob(data.asFloatBuffer(), shape);
      case "float64":
        return Tensor.fromBlob(data.asDoubleBuffer(), shape);
      default:
        throw new IllegalArgumentException(
            "Android's Java API has no " + dtype + " tensors; pass another type and convert it in the model");
    }
  }

  static ByteBuffer contiguousBytes(Tensor tensor) {
    ByteBuffer data = bytesInMemoryOrder(tensor);
    if (tensor.memoryFormat() == MemoryFormat.CONTIGUOUS || data.capacity() == 0) {
      return data;
    }
    // The shape says [batch, channel, place...], but channels-last data lies as [batch, place, channel].
    int count = (int) tensor.numel();
    int width = data.capacity() / count;
    int channels = (int) tensor.shape()[1];
    int places = count / channels / (int) tensor.shape()[0];
    byte[] ordered = new byte[data.capacity()];
    for (int from = 0; from < count; from++) {
      int batch = from / channels / places;
      int to = (batch * channels + from % channels) * places + from / channels % places;
      System.arraycopy(data.array(), from * width, ordered, to * width, width);
    }
    return ByteBuffer.wrap(ordered);
  }

  private static ByteBuffer readDirect(String path) throws IOException {
    try (FileInputStream stream = new FileInputStream(path)) {
      FileChannel file = stream.getChannel();
      ByteBuffer data = Tensor.allocateByteBuffer(Math.toIntExact(file.size()));
      while (data.hasRemaining()) {
        if (file.read(data) < 0) {
          throw new IOException(path + " is cut off");
        }
      }
      data.rewind();
      return data;
    }
  }

  private static ByteBuffer bytesInMemoryOrder(Tensor tensor) {
    ByteBuffer data;
    switch (tensor.dtype()) {
      case UINT8:
        return ByteBuffer.wrap(tensor.getDataAsUnsignedByteArray());
      case INT8:
        return ByteBuffer.wrap(tensor.getDataAsByteArray());
      case INT32:
        data = allocate(tensor, Integer.BYTES);
        data.asIntBuffer().put(tensor.getDataAsIntArray());
        return data;
      case INT64:
        data = allocate(tensor, Long.BYTES);
        data.asLongBuffer().put(tensor.getDataAsLongArray());
        return data;
      case FLOAT32:
        data = allocate(tensor, Float.BYTES);
        data.asFloatBuffer().put(tensor.getDataAsFloatArray());
        return data;
      case FLOAT64:
        data = allocate(tensor, Double.BYTES);
        data.asDoubleBuffer().put(tensor.getDataAsDoubleArray());
        return data;
      default:
        throw new IllegalArgumentException("The protocol has no " + tensor.dtype() + " tensors");
    }
  }

  private static ByteBuffer allocate(Tensor tensor, int width) {
    return ByteBuffer.allocate(Math.toIntExact(tensor.numel() * width)).order(ByteOrder.LITTLE_ENDIAN);
  }
}
