// SPDX-License-Identifier: BSD-2-Clause
package capio;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.StringReader;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import site.ycsb.DBException;
import site.ycsb.WorkloadException;
import site.ycsb.measurements.Measurements;
import site.ycsb.workloads.CoreWorkload;

/**
 * Runs YCSB's core workload in short turns, so that one warm JVM can alternate between servers.
 *
 * <p>Each line of input is a turn: YCSB's properties, separated by spaces. The answer is a line
 * with "ok", the datagrams lost and each transaction's nanoseconds; or "wrong" and the reason.
 */
public final class Turns {
  /** Connections stay open from turn to turn. */
  private final Map<String, Memcached> bindings = new HashMap<>();

  public static void main(String[] arguments) throws IOException, WorkloadException {
    Measurements.setProperties(new Properties());
    Turns turns = new Turns();
    BufferedReader input =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      Properties properties = new Properties();
      properties.load(new StringReader(line.replace(' ', '\n')));
      try {
        System.out.println(turns.take(properties));
      } catch (DBException error) {
        System.out.println("wrong " + error.getMessage().replaceAll("[^ -~]", "?"));
      }
    }
  }

  private String take(Properties properties) throws DBException, WorkloadException {
    Memcached binding = binding(properties);
    CoreWorkload workload = new CoreWorkload();
    workload.init(properties);
    boolean load = properties.getProperty("dotransactions", "true").equals("false");
    int count = Integer.parseInt(properties.getProperty(load ? "recordcount" : "operationcount"));

    int lostBefore = binding.link.lost;
    StringBuilder times = new StringBuilder();
    for (int done = 0; done < count; done++) {
      long before = binding.link.nanoseconds;
      if (load) {
        workload.doInsert(binding, null);
      } else {
        workload.doTransaction(binding, null);
      }
      if (binding.problem != null) {
        throw new DBException(binding.problem);
      }
      times.append(' ').append(binding.link.nanoseconds - before);
    }
    return "ok " + (binding.link.lost - lostBefore) + times;
  }

  private Memcached binding(Properties properties) throws DBException {
    String server =
        properties.getProperty("memcached.transport") + properties.getProperty("memcached.port");
    if (!bindings.containsKey(server)) {
      Memcached binding = new Memcached();
      binding.setProperties(properties);
      binding.init();
      bindings.put(server, binding);
    }
    return bindings.get(server);
  }
}
