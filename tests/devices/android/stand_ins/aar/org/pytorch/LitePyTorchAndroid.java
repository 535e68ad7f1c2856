package org.pytorch;

public final class LitePyTorchAndroid {
  public static void setNumThreads(int count) {
    LiteNativePeer.request("threads", IValue.from(count));
  }
}
