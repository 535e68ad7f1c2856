package org.pytorch;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;

public class Tensor {
  private final DType dtype;
  private final MemoryFormat format;
  private final long[] shape;
  final byte[] data;

  Tensor(DType dtype, MemoryFormat format, long[] shape, byte[] data) {
    this.dtype = dtype;
    this.format = format;
    this.shape = shape;
    this.data = data;
  }

  public static ByteBuffer allocateByteBuffer(int count) {
    return ByteBuffer.allocateDirect(count).order(ByteOrder.nativeOrder());
  }

  public static Tensor fromBlobUnsigned(ByteBuffer values, long[] shape) {
    Tensor tensor = blank(DType.UINT8, 1, values, values.order(), shape);
    tensor.view().put(values);
    return tensor;
  }

  public static Tensor fromBlob(ByteBuffer values, long[] shape) {
    Tensor tensor = blank(DType.INT8, 1, values, values.order(), shape);
    tensor.view().put(values);
    return tensor;
  }

  public static Tensor fromBlob(IntBuffer values, long[] shape) {
    Tensor tensor = blank(DType.INT32, 4, values, values.order(), shape);
    tensor.view().asIntBuffer().put(values);
    return tensor;
  }

  public static Tensor fromBlob(LongBuffer values, long[] shape) {
    Tensor tensor = blank(DType.INT64, 8, values, values.order(), shape);
    tensor.view().asLongBuffer().put(values);
    return tensor;
  }

  public static Tensor fromBlob(FloatBuffer values, long[] shape) {
    Tensor tensor = blank(DType.FLOAT32, 4, values, values.order(), shape);
    tensor.view().asFloatBuffer().put(values);
    return tensor;
  }

  public static Tensor fromBlob(DoubleBuffer values, long[] shape) {
    Tensor tensor = blank(DType.FLOAT64, 8, values, values.order(), shape);
    tensor.view().asDoubleBuffer().put(values);
    return tensor;
  }

  public DType dtype() { return dtype; }
  public MemoryFormat memoryFormat() { return format; }
  public long[] shape() { return shape.clone(); }

  public long numel() {
    long count = 1;
    for (long size : shape) count *= size;
    return count;
  }

  public byte[] getDataAsUnsignedByteArray() { return viewAs(DType.UINT8).array().clone(); }
  public byte[] getDataAsByteArray() { return viewAs(DType.INT8).array().clone(); }

  public int[] getDataAsIntArray() {
    int[] values = new int[(int) numel()];
    viewAs(DType.INT32).asIntBuffer().get(values);
    return values;
  }

  public long[] getDataAsLongArray() {
    long[] values = new long[(int) numel()];
    viewAs(DType.INT64).asLongBuffer().get(values);
    return values;
  }

  public float[] getDataAsFloatArray() {
    float[] values = new float[(int) numel()];
    viewAs(DType.FLOAT32).asFloatBuffer().get(values);
    return values;
  }

  public double[] getDataAsDoubleArray() {
    double[] values = new double[(int) numel()];
    viewAs(DType.FLOAT64).asDoubleBuffer().get(values);
    return values;
  }

  private static Tensor blank(DType dtype, int width, Buffer values, ByteOrder order, long[] shape) {
    Tensor tensor = new Tensor(dtype, MemoryFormat.CONTIGUOUS, shape, new byte[values.capacity() * width]);
    if (!values.isDirect() || order != ByteOrder.nativeOrder() || values.capacity() != tensor.numel()) {
      throw new IllegalArgumentException("The buffer must be direct, in native order, and fit the shape");
    }
    return tensor;
  }

  private ByteBuffer view() {
    return ByteBuffer.wrap(data).order(ByteOrder.nativeOrder());
  }

  private ByteBuffer viewAs(DType wanted) {
    if (dtype != wanted) {
      throw new IllegalStateException("The tensor holds " + dtype + ", not " + wanted);
    }
    return view();
  }
}
