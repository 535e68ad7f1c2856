package assetgen.runner;

import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.FileReader;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URLDecoder;

/**
 * Runs a job on PyTorch's Android library: {@code Main JOB RESULTS}.
 *
 * <p>If RESULTS is {@code -}, records go to descriptor 0: a model may print to 1 and 2, and Java can reach
 * no other. The property {@code assetgen.runtime} names the runtime, and {@code assetgen.vulkan} is {@code
 * usable} or the reason why Vulkan is not; both are percent-encoded. {@code assetgen.library} is {@code full}
 * or {@code lite}, and {@code assetgen.abi} names the ABI of the native libraries.
 *
 * <p>This package keeps to the classes of Android 7, and has no lambdas, which dx cannot translate.
 */
public final class Main {
  private static final int PROTOCOL = 1;

  private Main() {}

  public static void main(String[] arguments) {
    int status = 0;
    try {
      run(arguments[0], arguments[1]);
    } catch (Throwable error) { // Android would report it to logcat only
      error.printStackTrace();
      System.err.println(Records.describe(error).replace('\n', ' '));
      status = 1;
    }
    System.exit(status); // fbjni's thread never ends
  }

  private static void run(String jobFile, String resultFile) throws IOException, ClassNotFoundException {
    String runtime = decode(System.getProperty("assetgen.runtime", "android-unnamed"));
    String vulkan = decode(System.getProperty("assetgen.vulkan", "it was not probed"));
    Library.load(); // before the greeting, so that a failure is the device's and not a model's
    for (String file : decode(System.getProperty("assetgen.operators", "")).split(":")) {
      if (!file.isEmpty()) {
        System.load(file); // a library of custom operators, which registers them as it is loaded
      }
    }
    Records records = new Records(open(resultFile));
    Session session = new Session(records, runtime, vulkan.equals("usable") ? null : vulkan);
    records.hello(PROTOCOL, runtime, System.getProperty("assetgen.abi"));
    try (BufferedReader job = new BufferedReader(new FileReader(jobFile))) {
      if (("assetgen-job " + PROTOCOL).equals(job.readLine())) {
        for (String line = job.readLine(); line != null; line = job.readLine()) {
          session.follow(fields(line));
        }
      }
    }
  }

  private static OutputStream open(String resultFile) throws IOException {
    return resultFile.equals("-")
        ? new FileOutputStream(FileDescriptor.in)
        : new FileOutputStream(resultFile, true);
  }

  private static String[] fields(String line) throws IOException {
    String[] fields = line.split(" ", -1);
    for (int index = 0; index < fields.length; index++) {
      fields[index] = decode(fields[index]);
    }
    return fields;
  }

  private static String decode(String text) throws IOException {
    return URLDecoder.decode(text.replace("+", "%2B"), "UTF-8");
  }
}
