package assetgen.runner;

/** The parts of PyTorch's library that are not public, or that differ between its releases. */
final class Library {
  // Where the first exists, the second loads the full library, which the lite AAR lacks.
  private static final String[] THREAD_SETTERS = {
    "org.pytorch.LitePyTorchAndroid", "org.pytorch.PyTorchAndroid"
  };

  private Library() {}

  /** Loads the native libraries, exactly as an app's first model does. */
  static void load() throws ClassNotFoundException {
    Class.forName("org.pytorch.LiteNativePeer");
  }

  /** Returns whether this release let the number be set. */
  static boolean setThreads(int count) {
    for (String owner : THREAD_SETTERS) {
      try {
        Class.forName(owner).getMethod("setNumThreads", int.class).invoke(null, count);
        return true;
      } catch (ClassNotFoundException absent) {
        continue;
      } catch (ReflectiveOperationException | LinkageError error) {
        System.err.println("Cannot set the number of threads: " + Records.describe(error));
        return false;
      }
    }
    return false;
  }
}
