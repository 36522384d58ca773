"""Uses asyncio over loopback TCP and with a thread, and multiprocessing with a pool and a pipe."""

import asyncio
import multiprocessing
import socket


def square(number: int) -> int:
    return number * number


async def shout(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    writer.write((await reader.readline()).upper())
    await writer.drain()
    writer.close()


async def ask(port: int, text: str) -> bytes:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    writer.write(text.encode() + b"\n")
    answer = await reader.read()
    writer.close()
    return answer


async def converse() -> None:
    async with await asyncio.start_server(shout, "127.0.0.1", 0, family=socket.AF_INET) as server:
        port = server.sockets[0].getsockname()[1]
        print(await asyncio.gather(ask(port, "one"), ask(port, "two"), asyncio.sleep(0.01, "slept")))
    print(await asyncio.to_thread(square, 12))


def main() -> None:
    asyncio.run(converse())
    with multiprocessing.Pool(2) as pool:
        print(pool.map(square, range(8)))
    here, there = multiprocessing.Pipe()
    child = multiprocessing.Process(target=there.send, args=("from the child",))
    child.start()
    print(here.recv())
    child.join()
    print(child.exitcode)


main()
