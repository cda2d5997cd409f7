// SPDX-License-Identifier: BSD-2-Clause
package capio;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.Vector;
import site.ycsb.ByteIterator;
import site.ycsb.DB;
import site.ycsb.DBException;
import site.ycsb.Status;
import site.ycsb.StringByteIterator;

/**
 * A YCSB binding for memcached on TCP or UDP, for one client thread.
 *
 * <p>Its properties are memcached.port, memcached.transport and memcached.timeout (milliseconds).
 * A record is one value, which an update replaces. A read must give exactly what this process last
 * stored on that server, so a lost update is caught as surely as a corrupt one.
 */
public final class Memcached extends DB {
  /** The last value of each key, by the server's port. TCP and UDP reach the same store. */
  private static final Map<Integer, Map<String, String>> STORED = new HashMap<>();

  private Map<String, String> stored;
  Link link;

  /** The first thing that went wrong, or null. YCSB's workloads ignore most statuses. */
  String problem;

  @Override
  public void init() throws DBException {
    try {
      int port = Integer.parseInt(getProperties().getProperty("memcached.port", "11211"));
      int timeout = Integer.parseInt(getProperties().getProperty("memcached.timeout", "2000"));
      link = Link.open(getProperties().getProperty("memcached.transport", "tcp"), port, timeout);
      stored = STORED.computeIfAbsent(port, unused -> new HashMap<>());
    } catch (IOException | IllegalArgumentException error) {
      throw new DBException("cannot connect: " + error.getMessage(), error);
    }
  }

  @Override
  public void cleanup() throws DBException {
    try {
      link.close();
    } catch (IOException error) {
      throw new DBException(error);
    }
  }

  @Override
  public Status read(
      String table, String key, Set<String> fields, Map<String, ByteIterator> result) {
    String reply = ask("get " + key + "\r\n");
    if (reply == null) {
      return Status.ERROR;
    }
    if (reply.equals("END\r\n")) {
      return fail(Status.NOT_FOUND, key + " is missing");
    }
    String value = stored.get(key);
    if (value == null) { // another process loaded it, so only its form can be checked
      int start = reply.indexOf('\n') + 1;
      value = reply.substring(start, Math.max(start, reply.length() - "\r\nEND\r\n".length()));
    }
    if (!reply.equals("VALUE " + key + " 0 " + value.length() + "\r\n" + value + "\r\nEND\r\n")) {
      return fail(Status.UNEXPECTED_STATE, key + " does not have the value that was stored");
    }
    for (String line : value.split("\n")) {
      String[] field = line.split("=", 2);
      if (field.length == 2 && (fields == null || fields.contains(field[0]))) {
        result.put(field[0], new StringByteIterator(field[1]));
      }
    }
    return Status.OK;
  }

  /** A field is a line, "name=value": YCSB's values have no control character but DEL. */
  @Override
  public Status insert(String table, String key, Map<String, ByteIterator> values) {
    StringBuilder lines = new StringBuilder();
    values.forEach((name, value) -> lines.append(name).append('=').append(value).append('\n'));
    String value = lines.toString();
    stored.put(key, value);
    return expect("set " + key + " 0 0 " + value.length() + "\r\n" + value + "\r\n", "STORED\r\n");
  }

  @Override
  public Status update(String table, String key, Map<String, ByteIterator> values) {
    return insert(table, key, values);
  }

  @Override
  public Status delete(String table, String key) {
    stored.remove(key);
    return expect("delete " + key + "\r\n", "DELETED\r\n");
  }

  @Override
  public Status scan(
      String table,
      String start,
      int count,
      Set<String> fields,
      Vector<HashMap<String, ByteIterator>> result) {
    return fail(Status.NOT_IMPLEMENTED, "memcached cannot scan");
  }

  private Status expect(String request, String expected) {
    String reply = ask(request);
    if (expected.equals(reply)) {
      return Status.OK;
    }
    return fail(Status.ERROR, "got " + String.valueOf(reply).trim() + ", not " + expected.trim());
  }

  /** The reply, or null if there is none. */
  private String ask(String request) {
    try {
      return link.ask(request);
    } catch (IOException error) {
      fail(Status.ERROR, "no reply: " + error.getMessage());
      return null;
    }
  }

  private Status fail(Status status, String why) {
    problem = problem == null ? why : problem;
    return status;
  }
}
