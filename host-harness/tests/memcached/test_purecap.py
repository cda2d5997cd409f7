# SPDX-License-Identifier: BSD-2-Clause
"""Each place where memcached keeps a pointer in memory that it lays out itself, and each patch."""

import random
import struct
from contextlib import suppress

import pytest

from capio.services import Stack

MEGABYTE = 1 << 20
READ_BUFFER = 16384
BINARY_HEADER = struct.Struct("!BBHBBHIIQ")
SET, NOOP, STAT = 0x01, 0x0A, 0x10


def noise(size):
    return random.Random(size).randbytes(size)


def binary(opcode, key=b"", extras=b"", value=b""):
    body = extras + key + value
    return BINARY_HEADER.pack(0x80, opcode, len(key), len(extras), 0, 0, len(body), 0, 0) + body


def binary_status(client):
    fields = BINARY_HEADER.unpack(client.replies.read(BINARY_HEADER.size))
    client.replies.read(fields[6])
    return fields[5]


def classes_in_use(client):
    """The size of each slab class that has an item, or a chunk of one."""
    slabs = client.statistics(b"slabs")
    return {
        number: int(slabs[b"%d:chunk_size" % number])
        for number in range(64)
        if int(slabs.get(b"%d:used_chunks" % number, 0))
    }


@pytest.fixture(scope="module")
def server(serve):
    with serve(Stack.LWIP, threads=2, abi="purecap", options=["-m128", "-ohashpower=12"]) as server:
        yield server


@pytest.fixture
def client(server):
    with server.connect() as client:
        yield client
    assert server.answers(), server.process.result


def test_its_pointers_are_capabilities(client):
    assert client.statistic(b"pointer_size") == 128


def test_a_value_of_every_slab_class(client):
    sizes = sorted({int(1.1**power) for power in range(146)} | {MEGABYTE})
    for size in sizes:
        client.set(b"class%d" % size, noise(size))

    classes = classes_in_use(client)
    assert list(classes) == list(range(1, len(classes) + 1))
    assert max(classes.values()) == MEGABYTE // 2
    for size in sizes:
        assert client.get(b"class%d" % size) == noise(size)
        assert client.ask(b"delete class%d" % size) == b"DELETED"


def test_a_chunked_item_behind_a_key_of_any_length(serve):
    value = noise(5000)
    with (
        serve(Stack.LWIP, threads=1, abi="purecap", options=["-oslab_chunk_max=2"]) as server,
        server.connect() as client,
    ):
        for length in range(1, 251):
            key = b"k" * length
            assert client.ask(b"set %b %d 0 5000\r\n%b" % (key, length % 3, value)) == b"STORED"
            assert client.ask(b"append %b 0 0 2\r\n!!" % key) == b"STORED"
            assert client.get(key) == value + b"!!"


def test_the_slab_mover_rescues_items(server, client):
    values = {b"move%d" % number: noise(40_000 + number) for number in range(80)}
    for key, value in values.items():
        client.set(key, value)
    for key in list(values)[1::2]:
        assert client.ask(b"delete " + key) == b"DELETED"
        del values[key]
    source = min(number for number, size in classes_in_use(client).items() if size > 40_000)

    assert client.ask(b"slabs reassign %d 1" % source) == b"OK"
    server.wait_until(lambda: client.statistic(b"slabs_moved"))

    assert client.statistic(b"slab_reassign_rescues") > 0
    assert {key: client.get(key) for key in values} == values


def test_there_is_no_class_after_the_last(server, client):
    server.wait_until(lambda: not client.statistic(b"slab_reassign_running"))
    assert client.ask(b"slabs reassign 64 1").startswith(b"BADCLASS")


def test_the_search_for_a_page_to_move_stops_at_the_last_class(serve):
    with serve(Stack.LWIP, abi="purecap") as server, server.connect() as client:
        assert client.ask(b"slabs reassign -1 1").startswith(b"BADCLASS")


def test_the_hash_table_grows_and_the_crawler_finds_every_item(server, client):
    keys = {b"many%d" % number for number in range(7000)}
    client.socket.sendall(b"".join(b"set %b 0 0 1 noreply\r\nx\r\n" % key for key in keys))
    server.wait_until(lambda: client.statistic(b"hash_power_level") > 12)
    server.wait_until(lambda: not client.statistic(b"hash_is_expanding"))

    server.wait_until(lambda: not client.statistic(b"lru_crawler_running"))
    dumped = {
        line.split()[0].removeprefix(b"key=") for line in client.lines(b"lru_crawler metadump hash")
    }
    assert keys <= dumped


def test_a_cold_item_that_is_fetched_is_bumped(server, client):
    def moves(name):
        return client.statistic(b"moves_to_" + name)

    before = moves(b"warm")
    client.set(b"cold", noise(200_000))
    server.wait_until(
        lambda: (
            b"1"
            in {
                count
                for name, count in client.statistics(b"items").items()
                if name.endswith(b":number_cold")
            }
        )
    )
    for _ in range(3):
        client.get(b"cold")

    server.wait_until(lambda: moves(b"warm") > before)


def test_a_watcher_hears_of_values_that_are_too_large(server, client):
    value = bytes(2 * MEGABYTE)
    with server.connect() as watcher, server.connect() as other:
        assert watcher.ask(b"watch mutations") == b"OK"
        for command in b"set text 0 0", b"ms meta":
            assert b"too large" in client.ask(b"%b %d\r\n%b" % (command, len(value), value))
        other.socket.sendall(binary(SET, b"binary", bytes(8), value))
        assert binary_status(other) == 3

        heard = {
            watcher.replies.readline().split(b" ", 3)[3].partition(b" cmd")[0] for _ in range(3)
        }
    assert heard == {b"key=%b status=too_large" % key for key in (b"text", b"meta", b"binary")}


def test_a_buffer_full_of_spaces(client):
    client.socket.sendall(b" " * READ_BUFFER)

    with suppress(ConnectionResetError):
        assert client.replies.read() == b""


def test_a_key_that_ends_with_the_buffer(client):
    last = binary(STAT, b"re")
    room = READ_BUFFER - len(last) - len(binary(SET, b"k", bytes(8)))
    client.socket.sendall(binary(SET, b"k", bytes(8), bytes(room)) + last)

    assert [binary_status(client), binary_status(client)] == [0, 1]


@pytest.mark.parametrize("algorithm", ["jenkins", "xxh3"])
def test_the_other_hash_functions(serve, algorithm):
    options = [f"-ohash_algorithm={algorithm}"]
    with (
        serve(Stack.LWIP, threads=1, abi="purecap", options=options) as server,
        server.connect() as client,
    ):
        for length in range(1, 251):
            client.set(b"k" * length, noise(length))
            assert client.get(b"k" * length) == noise(length)


def test_a_memory_file_is_refused(server):
    refused = server.machine.run("memcached-lwip", "-e", "/tmp/items")

    assert refused.status == 1
    assert "--memory-file is not supported" in refused.stderr
