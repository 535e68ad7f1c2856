package assetgen.runner;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.pytorch.IValue;
import org.pytorch.Module;
import org.pytorch.Tensor;

/** Makes a call's arguments from the job's lines. */
final class Arguments {
  private Arguments() {}

  static IValue[] make(Module module, List<String[]> rows) throws IOException {
    List<IValue> values = new ArrayList<>();
    for (String[] row : rows) {
      if (row[0].equals("bundled")) {
        Collections.addAll(values, module.runMethod("get_all_bundled_inputs").toList()[0].toTuple());
      } else if (row[0].equals("returned")) {
        Collections.addAll(values, module.runMethod(row[1]).toTuple());
      } else {
        values.add(makeOne(row, values));
      }
    }
    return values.toArray(new IValue[0]);
  }

  /** A container takes its items from the end of {@code earlier}. */
  private static IValue makeOne(String[] row, List<IValue> earlier) throws IOException {
    switch (row[0]) {
      case "none":
        return IValue.optionalNull();
      case "bool":
        return IValue.from(row[1].equals("1"));
      case "int":
        return IValue.from(Long.parseLong(row[1]));
      case "float":
        return IValue.from(Double.parseDouble(row[1]));
      case "str":
        return IValue.from(row[1]);
      case "tensor":
        return IValue.from(Tensors.read(row[1], row[2], Arrays.copyOfRange(row, 3, row.length)));
      case "tuple":
        return IValue.tupleFrom(takeLast(earlier, Integer.parseInt(row[1])));
      case "list":
        return list(row[2], takeLast(earlier, Integer.parseInt(row[1])));
      case "dict":
        return dict(row[2], takeLast(earlier, 2 * Integer.parseInt(row[1])));
      default:
        throw new IllegalArgumentException("The job has an unknown directive: " + row[0]);
    }
  }

  private static IValue[] takeLast(List<IValue> values, int count) {
    List<IValue> last = values.subList(values.size() - count, values.size());
    IValue[] taken = last.toArray(new IValue[0]);
    last.clear();
    return taken;
  }

  private static IValue list(String itemType, IValue[] items) {
    switch (itemType) {
      case "bool":
        boolean[] bools = new boolean[items.length];
        for (int index = 0; index < items.length; index++) bools[index] = items[index].toBool();
        return IValue.listFrom(bools);
      case "int":
        long[] longs = new long[items.length];
        for (int index = 0; index < items.length; index++) longs[index] = items[index].toLong();
        return IValue.listFrom(longs);
      case "float":
        double[] doubles = new double[items.length];
        for (int index = 0; index < items.length; index++) doubles[index] = items[index].toDouble();
        return IValue.listFrom(doubles);
      case "Tensor":
        Tensor[] tensors = new Tensor[items.length];
        for (int index = 0; index < items.length; index++) tensors[index] = items[index].toTensor();
        return IValue.listFrom(tensors);
      default:
        return IValue.listFrom(items);
    }
  }

  private static IValue dict(String keyType, IValue[] items) {
    if (keyType.equals("str")) {
      Map<String, IValue> byText = new LinkedHashMap<>();
      for (int index = 0; index < items.length; index += 2) byText.put(items[index].toStr(), items[index + 1]);
      return IValue.dictStringKeyFrom(byText);
    }
    if (!keyType.equals("int")) {
      throw new IllegalArgumentException("Android's Java API has no dicts with keys of " + keyType);
    }
    Map<Long, IValue> byNumber = new LinkedHashMap<>();
    for (int index = 0; index < items.length; index += 2) byNumber.put(items[index].toLong(), items[index + 1]);
    return IValue.dictLongKeyFrom(byNumber);
  }
}
