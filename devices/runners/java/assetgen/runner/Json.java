package assetgen.runner;

import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;

/** Writes ASCII JSON. Android's own writers refuse NaN and Infinity, which the protocol allows. */
final class Json {
  private static final String BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

  private final StringBuilder text = new StringBuilder();

  private Json() {}

  static Map<Object, Object> object(Object... namesAndValues) {
    Map<Object, Object> members = new LinkedHashMap<>();
    for (int index = 0; index < namesAndValues.length; index += 2) {
      members.put(namesAndValues[index], namesAndValues[index + 1]);
    }
    return members;
  }

  /** Takes null, booleans, numbers, strings, arrays and maps; a byte buffer becomes a base64 string. */
  static String line(Object value) {
    Json json = new Json();
    json.add(value);
    return json.text.append('\n').toString();
  }

  private void add(Object value) {
    if (value instanceof String) {
      addString((String) value);
    } else if (value instanceof ByteBuffer) {
      addBase64(((ByteBuffer) value).array());
    } else if (value instanceof Map) {
      addObject((Map<?, ?>) value);
    } else if (value != null && value.getClass().isArray()) {
      addArray(value);
    } else {
      text.append(value);
    }
  }

  private void addObject(Map<?, ?> members) {
    String separator = "";
    text.append('{');
    for (Map.Entry<?, ?> member : members.entrySet()) {
      text.append(separator);
      add(member.getKey());
      text.append(':');
      add(member.getValue());
      separator = ",";
    }
    text.append('}');
  }

  private void addArray(Object items) {
    text.append('[');
    for (int index = 0; index < Array.getLength(items); index++) {
      text.append(index == 0 ? "" : ",");
      add(Array.get(items, index));
    }
    text.append(']');
  }

  private void addString(String value) {
    text.append('"');
    for (char unit : value.toCharArray()) {
      if (unit < ' ' || unit > '~' || unit == '"' || unit == '\\') {
        text.append(String.format("\\u%04x", (int) unit));
      } else {
        text.append(unit);
      }
    }
    text.append('"');
  }

  /** java.util.Base64 came with Android 8. */
  private void addBase64(byte[] data) {
    text.append('"');
    for (int start = 0; start < data.length; start += 3) {
      int count = Math.min(3, data.length - start);
      int group = 0;
      for (int index = 0; index < count; index++) {
        group |= (data[start + index] & 0xff) << (16 - 8 * index);
      }
      for (int digit = 0; digit < 4; digit++) {
        text.append(digit <= count ? BASE64.charAt((group >> (18 - 6 * digit)) & 0x3f) : '=');
      }
    }
    text.append('"');
  }
}
