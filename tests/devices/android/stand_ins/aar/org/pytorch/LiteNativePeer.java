package org.pytorch;

import com.facebook.soloader.nativeloader.NativeLoader;
import com.facebook.soloader.nativeloader.SystemDelegate;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.concurrent.locks.LockSupport;

/** Where the real library has JNI, this has engine.py in a child process. */
class LiteNativePeer {
  private static final Process ENGINE;

  static {
    NativeLoader.init(new SystemDelegate());
    NativeLoader.loadLibrary("pytorch_jni_lite");
    try {
      ENGINE =
          new ProcessBuilder(System.getenv("STAND_IN_PYTHON"), System.getenv("STAND_IN_ENGINE"))
              .redirectError(ProcessBuilder.Redirect.INHERIT)
              .start();
    } catch (IOException error) {
      throw new UnsatisfiedLinkError(error.getMessage());
    }
    new Thread("keeps the process alive, as fbjni's destructor thread does") {
      @Override
      public void run() {
        while (true) LockSupport.park();
      }
    }.start();
  }

  static IValue request(String action, IValue... arguments) {
    IValue[] reply;
    try {
      DataOutputStream out = new DataOutputStream(ENGINE.getOutputStream());
      Wire.write(out, IValue.tupleFrom(IValue.from(action), IValue.tupleFrom(arguments)));
      out.flush();
      reply = Wire.read(new DataInputStream(ENGINE.getInputStream())).toTuple();
    } catch (IOException engineIsGone) {
      throw dieAsTheEngineDid();
    }
    if (!reply[0].toBool()) {
      throw new RuntimeException(reply[1].toStr());
    }
    return reply[1];
  }

  private static Error dieAsTheEngineDid() {
    try {
      int status = ENGINE.waitFor();
      if (status > 128) die(status - 128);
      Runtime.getRuntime().halt(status);
      return new AssertionError("halt returned");
    } catch (InterruptedException error) {
      return new AssertionError(error);
    }
  }

  private static native void die(int signal);
}
