package org.pytorch;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.reflect.Array;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import org.pytorch.IValue.Kind;

/** Values on the pipe to engine.py: a kind, then a number, bytes, or a count and that many values. */
final class Wire {
  private Wire() {}

  static void write(DataOutputStream out, IValue value) throws IOException {
    out.writeByte(value.kind.ordinal());
    switch (value.kind) {
      case NULL:
        break;
      case BOOL:
        out.writeLong(value.toBool() ? 1 : 0);
        break;
      case LONG:
        out.writeLong(value.toLong());
        break;
      case DOUBLE:
        out.writeDouble(value.toDouble());
        break;
      case STRING:
        writeBytes(out, value.toStr().getBytes(StandardCharsets.UTF_8));
        break;
      case TENSOR:
        out.writeByte(value.toTensor().dtype().ordinal());
        out.writeByte(value.toTensor().memoryFormat().ordinal());
        write(out, new IValue(Kind.LONG_LIST, value.toTensor().shape()));
        writeBytes(out, value.toTensor().data);
        break;
      case STRING_DICT:
      case LONG_DICT:
        out.writeLong(((Map<?, ?>) value.data).size());
        for (Map.Entry<?, ?> entry : ((Map<?, ?>) value.data).entrySet()) {
          write(out, wrap(entry.getKey()));
          write(out, wrap(entry.getValue()));
        }
        break;
      default:
        out.writeLong(Array.getLength(value.data));
        for (int index = 0; index < Array.getLength(value.data); index++) {
          write(out, wrap(Array.get(value.data, index)));
        }
    }
  }

  static IValue read(DataInputStream in) throws IOException {
    Kind kind = Kind.values()[in.readByte()];
    return new IValue(kind, readData(in, kind));
  }

  private static Object readData(DataInputStream in, Kind kind) throws IOException {
    switch (kind) {
      case NULL: return null;
      case BOOL: return in.readLong() != 0;
      case LONG: return in.readLong();
      case DOUBLE: return in.readDouble();
      case STRING: return new String(readBytes(in), StandardCharsets.UTF_8);
      case BOOL_LIST: return readArray(in, boolean.class);
      case LONG_LIST: return readArray(in, long.class);
      case DOUBLE_LIST: return readArray(in, double.class);
      case TENSOR_LIST: return readArray(in, Tensor.class);
      case TUPLE:
      case LIST: return readArray(in, IValue.class);
      case TENSOR:
        DType dtype = DType.values()[in.readByte()];
        return new Tensor(dtype, MemoryFormat.values()[in.readByte()], read(in).toLongList(), readBytes(in));
      default:
        Map<Object, IValue> entries = new HashMap<>();
        for (long left = in.readLong(); left > 0; left--) {
          entries.put(read(in).data, read(in));
        }
        return entries;
    }
  }

  private static Object readArray(DataInputStream in, Class<?> element) throws IOException {
    Object items = Array.newInstance(element, (int) in.readLong());
    for (int index = 0; index < Array.getLength(items); index++) {
      IValue item = read(in);
      Array.set(items, index, element == IValue.class ? item : item.data);
    }
    return items;
  }

  private static IValue wrap(Object item) {
    if (item instanceof Boolean) return new IValue(Kind.BOOL, item);
    if (item instanceof Long) return new IValue(Kind.LONG, item);
    if (item instanceof Double) return new IValue(Kind.DOUBLE, item);
    if (item instanceof String) return new IValue(Kind.STRING, item);
    if (item instanceof Tensor) return new IValue(Kind.TENSOR, item);
    return (IValue) item;
  }

  private static void writeBytes(DataOutputStream out, byte[] data) throws IOException {
    out.writeLong(data.length);
    out.write(data);
  }

  private static byte[] readBytes(DataInputStream in) throws IOException {
    byte[] data = new byte[(int) in.readLong()];
    in.readFully(data);
    return data;
  }
}
