package org.pytorch;

public class LiteModuleLoader {
  public static Module load(String path) {
    return new Module(LiteNativePeer.request("load", IValue.from(path)));
  }
}
