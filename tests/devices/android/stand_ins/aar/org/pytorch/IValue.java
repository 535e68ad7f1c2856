package org.pytorch;

import java.util.Map;

@SuppressWarnings("unchecked")
public class IValue {
  /** In the order of KINDS in engine.py. */
  enum Kind {
    NULL, TENSOR, BOOL, LONG, DOUBLE, STRING, TUPLE,
    BOOL_LIST, LONG_LIST, DOUBLE_LIST, TENSOR_LIST, LIST, STRING_DICT, LONG_DICT
  }

  final Kind kind;
  final Object data;

  IValue(Kind kind, Object data) {
    this.kind = kind;
    this.data = data;
  }

  public static IValue from(Tensor value) { return new IValue(Kind.TENSOR, value); }
  public static IValue from(long value) { return new IValue(Kind.LONG, value); }
  public static IValue from(String value) { return new IValue(Kind.STRING, value); }
  public static IValue tupleFrom(IValue... items) { return new IValue(Kind.TUPLE, items); }

  public boolean isNull() { return kind == Kind.NULL; }
  public boolean isTensor() { return kind == Kind.TENSOR; }
  public boolean isBool() { return kind == Kind.BOOL; }
  public boolean isLong() { return kind == Kind.LONG; }
  public boolean isDouble() { return kind == Kind.DOUBLE; }
  public boolean isString() { return kind == Kind.STRING; }
  public boolean isTuple() { return kind == Kind.TUPLE; }
  public boolean isBoolList() { return kind == Kind.BOOL_LIST; }
  public boolean isLongList() { return kind == Kind.LONG_LIST; }
  public boolean isDoubleList() { return kind == Kind.DOUBLE_LIST; }
  public boolean isTensorList() { return kind == Kind.TENSOR_LIST; }
  public boolean isDictStringKey() { return kind == Kind.STRING_DICT; }
  public boolean isDictLongKey() { return kind == Kind.LONG_DICT; }
  // There is no isList(), because it is wrong in some releases and the runner must do without.

  public Tensor toTensor() { return (Tensor) as(Kind.TENSOR); }
  public boolean toBool() { return (Boolean) as(Kind.BOOL); }
  public long toLong() { return (Long) as(Kind.LONG); }
  public double toDouble() { return (Double) as(Kind.DOUBLE); }
  public String toStr() { return (String) as(Kind.STRING); }
  public IValue[] toTuple() { return (IValue[]) as(Kind.TUPLE); }
  public boolean[] toBoolList() { return (boolean[]) as(Kind.BOOL_LIST); }
  public long[] toLongList() { return (long[]) as(Kind.LONG_LIST); }
  public double[] toDoubleList() { return (double[]) as(Kind.DOUBLE_LIST); }
  public Tensor[] toTensorList() { return (Tensor[]) as(Kind.TENSOR_LIST); }
  public IValue[] toList() { return (IValue[]) as(Kind.LIST); }
  public Map<String, IValue> toDictStringKey() { return (Map<String, IValue>) as(Kind.STRING_DICT); }
  public Map<Long, IValue> toDictLongKey() { return (Map<Long, IValue>) as(Kind.LONG_DICT); }

  private Object as(Kind wanted) {
    if (kind != wanted) {
      throw new IllegalStateException("The value is a " + kind + ", not a " + wanted);
    }
    return data;
  }
}
