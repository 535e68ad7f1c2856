package assetgen.runner;

import java.util.Locale;
import java.util.Map;
import org.pytorch.IValue;
import org.pytorch.Tensor;

/** From TorchScript values to the plain ones that {@link Json} writes. */
final class Values {
  private Values() {}

  static Object toPlain(IValue value) {
    if (value.isNull()) return null;
    if (value.isBool()) return value.toBool();
    if (value.isLong()) return value.toLong();
    if (value.isDouble()) return value.toDouble();
    if (value.isString()) return value.toStr();
    if (value.isTensor()) return tensor(value.toTensor());
    if (value.isBoolList()) return value.toBoolList();
    if (value.isLongList()) return value.toLongList();
    if (value.isDoubleList()) return value.toDoubleList();
    if (value.isTensorList()) return tensors(value.toTensorList());
    if (value.isDictStringKey()) return dict(value.toDictStringKey());
    if (value.isDictLongKey()) return dict(value.toDictLongKey());
    // A generic list is what remains. In some releases isList() tests for a list of tensors.
    return items(value.isTuple() ? value.toTuple() : value.toList());
  }

  private static Object tensor(Tensor tensor) {
    String dtype = tensor.dtype().name().toLowerCase(Locale.ROOT);
    return Json.object("tensor", dtype, "shape", tensor.shape(), "data", Tensors.contiguousBytes(tensor));
  }

  private static Object[] tensors(Tensor[] tensors) {
    Object[] plain = new Object[tensors.length];
    for (int index = 0; index < plain.length; index++) {
      plain[index] = tensor(tensors[index]);
    }
    return plain;
  }

  private static Object[] items(IValue[] items) {
    Object[] plain = new Object[items.length];
    for (int index = 0; index < plain.length; index++) {
      plain[index] = toPlain(items[index]);
    }
    return plain;
  }

  private static Object dict(Map<?, IValue> entries) {
    Object[] pairs = new Object[entries.size()];
    int index = 0;
    for (Map.Entry<?, IValue> entry : entries.entrySet()) {
      pairs[index++] = new Object[] {entry.getKey(), toPlain(entry.getValue())};
    }
    return Json.object("dict", pairs);
  }
}
