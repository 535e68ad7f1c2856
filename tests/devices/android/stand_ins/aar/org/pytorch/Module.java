package org.pytorch;

public class Module {
  private final IValue handle;

  Module(IValue handle) {
    this.handle = handle;
  }

  public IValue forward(IValue... inputs) {
    return runMethod("forward", inputs);
  }

  public IValue runMethod(String name, IValue... inputs) {
    return LiteNativePeer.request("run", handle, IValue.from(name), IValue.tupleFrom(inputs));
  }

  public void destroy() {
    LiteNativePeer.request("destroy", handle);
  }
}
