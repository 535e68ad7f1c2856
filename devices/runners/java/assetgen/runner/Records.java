package assetgen.runner;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import org.pytorch.IValue;

/** Writes the result records, each whole or not at all. */
final class Records {
  private final OutputStream out;

  Records(OutputStream out) {
    this.out = out;
  }

  /** The innermost message, since reflection and class loading wrap errors in ones that have none. */
  static String describe(Throwable error) {
    while (error.getMessage() == null && error.getCause() != null) {
      error = error.getCause();
    }
    return error.getMessage() == null ? error.getClass().getName() : error.getMessage();
  }

  void hello(int protocol, String runtime) throws IOException {
    write("record", "hello", "protocol", protocol, "runtime", runtime);
  }

  void loaded(double seconds) throws IOException {
    write("record", "loaded", "seconds", seconds);
  }

  void unsupported(String reason) throws IOException {
    write("record", "unsupported", "reason", reason);
  }

  void returned(IValue value, double seconds) throws IOException {
    write("record", "returned", "value", Values.toPlain(value), "seconds", seconds);
  }

  void timed(double[] seconds, Long peakBytes) throws IOException {
    write("record", "timed", "seconds", seconds, "peak_bytes", peakBytes);
  }

  void raised(Throwable error) throws IOException {
    write("record", "raised", "message", describe(error));
  }

  private void write(Object... namesAndValues) throws IOException {
    out.write(Json.line(Json.object(namesAndValues)).getBytes(StandardCharsets.US_ASCII));
  }
}
