// SPDX-License-Identifier: BSD-2-Clause
package capio;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;

/** Carries memcached's text protocol to a port of 127.0.0.1, one request at a time. */
abstract class Link implements Closeable {
  /** Time between sending requests and having their replies, since the link was opened. */
  long nanoseconds;

  /** Datagrams that had to be sent again. */
  int lost;

  final byte[] buffer = new byte[65536];

  static Link open(String transport, int port, int timeoutMillis) throws IOException {
    InetSocketAddress server = new InetSocketAddress(InetAddress.getByName("127.0.0.1"), port);
    switch (transport) {
      case "tcp":
        return new Tcp(server, timeoutMillis);
      case "udp":
        return new Udp(server, timeoutMillis);
      default:
        throw new IOException("the transport is tcp or udp, not " + transport);
    }
  }

  /** Sends a request and returns the whole reply. A char is a byte in both. */
  final String ask(String request) throws IOException {
    byte[] bytes = request.getBytes(ISO_8859_1);
    long start = System.nanoTime();
    String reply = exchange(bytes);
    nanoseconds += System.nanoTime() - start;
    return reply;
  }

  abstract String exchange(byte[] request) throws IOException;

  private static final class Tcp extends Link {
    private static final String TRAILER = "\r\nEND\r\n";
    private final Socket socket = new Socket();

    Tcp(InetSocketAddress server, int timeoutMillis) throws IOException {
      socket.setTcpNoDelay(true);
      socket.setSoTimeout(timeoutMillis * Udp.TRIES);
      socket.connect(server, timeoutMillis);
    }

    @Override
    String exchange(byte[] request) throws IOException {
      socket.getOutputStream().write(request);
      String reply = "";
      while (!complete(reply)) {
        int count = socket.getInputStream().read(buffer);
        if (count < 0) {
          throw new EOFException("the server closed the connection");
        }
        reply += new String(buffer, 0, count, ISO_8859_1);
      }
      return reply;
    }

    /** A reply is one line, unless that is "VALUE key flags length". */
    private static boolean complete(String reply) {
      int end = reply.indexOf("\r\n");
      if (end < 0 || !reply.startsWith("VALUE ")) {
        return end >= 0;
      }
      try {
        int length = Integer.parseInt(reply.substring(reply.lastIndexOf(' ', end) + 1, end));
        return reply.length() >= end + 2 + length + TRAILER.length();
      } catch (NumberFormatException error) {
        return true; // the binding rejects it
      }
    }

    @Override
    public void close() throws IOException {
      socket.close();
    }
  }

  /** Each datagram starts with a request's id, its own number, the total, and a reserved zero. */
  private static final class Udp extends Link {
    static final int TRIES = 5;
    private static final int HEADER = 8;
    private static final int MAX_DATAGRAM = 1400;
    private final DatagramSocket socket;
    private short id;

    Udp(InetSocketAddress server, int timeoutMillis) throws IOException {
      socket = new DatagramSocket(0, server.getAddress());
      socket.setSoTimeout(timeoutMillis);
      socket.connect(server);
    }

    @Override
    String exchange(byte[] request) throws IOException {
      if (HEADER + request.length > MAX_DATAGRAM) {
        throw new IOException("a request of " + request.length + " bytes does not fit a datagram");
      }
      ByteBuffer datagram = ByteBuffer.allocate(HEADER + request.length);
      datagram.putShort(++id).putShort((short) 0).putShort((short) 1).putShort((short) 0);
      datagram.put(request);
      for (int tries = 1; ; tries++) {
        socket.send(new DatagramPacket(datagram.array(), datagram.capacity()));
        try {
          return receive();
        } catch (SocketTimeoutException error) {
          if (tries == TRIES) {
            throw error;
          }
          lost++;
        }
      }
    }

    /** Anything but the next part of this reply is a late answer to an earlier try. */
    private String receive() throws IOException {
      StringBuilder reply = new StringBuilder();
      ByteBuffer header = ByteBuffer.wrap(buffer);
      int next = 0;
      int total = 1;
      while (next < total) {
        DatagramPacket packet = new DatagramPacket(buffer, buffer.length);
        socket.receive(packet);
        if (packet.getLength() >= HEADER && header.getShort(0) == id && header.getShort(2) == next) {
          reply.append(new String(buffer, HEADER, packet.getLength() - HEADER, ISO_8859_1));
          total = header.getShort(4);
          next++;
        }
      }
      return reply.toString();
    }

    @Override
    public void close() {
      socket.close();
    }
  }
}
