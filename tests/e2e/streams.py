"""One interface to a request and its response, over HTTP/1.1 or HTTP/2, from either end."""

import collections
import contextlib
import socket
import struct
import threading

import h2.config
import h2.connection
import h2.events
import h2.exceptions
import h2.settings

from wire import PATIENCE, Cut, Message, Service, chunk, field_lines


class Stream:
    def read_all(self, message):
        message.body = b"".join(iter(self.read, b""))
        message.trailers = [(name.lower(), value) for name, value in self.trailers]
        return message

    def receive(self):
        return self.read_all(self.read_head())

    def respond(self, status=200, body=b"ok", fields=()):
        self.send_head(status, [*dict(fields).items(), ("content-length", len(body))])
        self.write(body).end()


class Http1Stream(Stream):
    def __init__(self, peer, head=None):
        self.peer, self.trailers, self.asked_head = peer, [], False
        if head:
            self.expect(head)

    def send_head(self, start, fields=()):
        fields = list(fields)
        bodiless = start in (103, 204, 304) or str(start).startswith(("GET ", "HEAD "))
        self.chunked = not bodiless and "content-length" not in dict(fields)
        self.asked_head = str(start).startswith("HEAD ")
        line = f"HTTP/1.1 {start} X" if isinstance(start, int) else f"{start} HTTP/1.1\r\nhost: app"
        fields += [("transfer-encoding", "chunked")] * self.chunked
        self.peer.send(f"{line}\r\n{field_lines(fields)}\r\n".encode())
        return self

    def write(self, data):
        self.peer.send(chunk(data) if self.chunked and data else data)
        return self

    def end(self, trailers=()):
        if self.chunked:
            self.peer.send(f"0\r\n{field_lines(trailers)}\r\n".encode())
        return self

    def expect(self, head):
        self.unread = None if head["transfer-encoding"] else int(head["content-length"] or 0)
        return head

    def read_head(self):
        head = self.expect(self.peer.read_head())
        if self.asked_head:
            self.unread = 0
        return head

    def read(self):
        try:
            if self.unread is not None:
                data = self.peer.read(min(self.unread, 65536))
                self.unread -= len(data)
            elif not (data := self.peer.read_chunk()):
                self.trailers, self.unread = self.peer.read_fields(), 0
            return data
        except ConnectionResetError:
            raise Cut

    def cancel(self):
        self.peer.reset()

    def is_cancelled(self):
        return self.peer.is_closed()


class Http2Stream(Stream):
    def __init__(self, connection, number=None):
        self.connection, self.number = connection, number
        self.heads, self.data, self.trailers = collections.deque(), collections.deque(), []
        self.ended, self.reset_code, self.bodiless = False, None, False

    def send_head(self, start, fields=()):
        with self.connection.acting() as state:
            if isinstance(start, int):
                pseudo, self.bodiless = [(":status", str(start))], start in (204, 304)
            else:
                method, target = start.split()
                pseudo = [
                    (":method", method),
                    (":scheme", "http"),
                    (":authority", "app"),
                    (":path", target),
                ]
                self.number = state.get_next_available_stream_id()
                self.connection.streams[self.number] = self
                self.bodiless = method in ("GET", "HEAD")
            state.send_headers(
                self.number,
                pseudo + [(n.lower(), str(v)) for n, v in fields],
                end_stream=self.bodiless,
            )
        return self

    def write(self, data):
        data = memoryview(data)
        while data and not self.is_reset():
            with self.connection.acting() as state:
                self.connection.wait(
                    lambda: self.is_reset() or state.local_flow_control_window(self.number) > 0
                )
                if not self.is_reset():
                    size = min(state.local_flow_control_window(self.number), 16384)
                    state.send_data(self.number, bytes(data[:size]))
                    data = data[size:]
        return self

    def end(self, trailers=()):
        with self.connection.acting() as state:
            if trailers:
                state.send_headers(self.number, list(trailers), end_stream=True)
            elif not self.bodiless and not self.is_reset():
                state.end_stream(self.number)
        return self

    def is_reset(self):
        return self.reset_code is not None or self.connection.closed

    def read_head(self):
        with self.connection.acting():
            self.connection.wait(lambda: self.heads or self.is_reset())
            if not self.heads:
                raise Cut
            return self.heads.popleft()

    def read(self):
        with self.connection.acting() as state:
            self.connection.wait(lambda: self.data or self.ended or self.is_reset())
            if not self.data and not self.ended:
                raise Cut
            data = self.data.popleft() if self.data else b""
            if data and not self.ended and not self.is_reset():
                state.increment_flow_control_window(len(data), self.number)
            return data

    def cancel(self):
        with self.connection.acting() as state:
            state.reset_stream(self.number, 8)

    def is_cancelled(self):
        with self.connection.acting():
            return self.connection.wait(self.is_reset)


class Http2Connection:
    """A stream's window opens only as it is read. `on_request` makes this the server's end."""

    def __init__(self, connected, on_request=None, most_streams=1000):
        self.socket, self.on_request = connected, on_request
        self.socket.settimeout(None)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.streams, self.closed, self.changed = {}, False, threading.Condition()
        self.state = h2.connection.H2Connection(
            h2.config.H2Configuration(
                client_side=not on_request,
                header_encoding="latin-1",
                normalize_inbound_headers=False,
            )
        )
        self.state.local_settings = h2.settings.Settings(
            not on_request, {h2.settings.SettingCodes.MAX_CONCURRENT_STREAMS: most_streams}
        )
        with self.acting() as state:
            state.initiate_connection()
            state.increment_flow_control_window(1 << 30)

    def start(self):
        threading.Thread(target=self.listen, daemon=True).start()
        return self

    def stream(self):
        return Http2Stream(self)

    @contextlib.contextmanager
    def acting(self):
        with self.changed:
            yield self.state
            with contextlib.suppress(OSError):
                self.socket.sendall(self.state.data_to_send())
            self.changed.notify_all()

    def wait(self, condition):
        assert self.changed.wait_for(condition, PATIENCE), "nothing came"
        return True

    def listen(self):
        with contextlib.suppress(OSError, h2.exceptions.ProtocolError):
            while data := self.socket.recv(65536):
                with self.acting() as state:
                    for event in state.receive_data(data):
                        self.note(event)
        with self.acting():
            self.closed = True

    def note(self, event):
        stream = self.streams.get(getattr(event, "stream_id", None))
        match event:
            case h2.events.RequestReceived(headers=fields):
                pseudo = dict(fields)
                stream = self.streams[event.stream_id] = Http2Stream(self, event.stream_id)
                head = Message(
                    f"{pseudo[':method']} {pseudo[':path']} HTTP/2",
                    [("host", pseudo[":authority"]), *fields[4:]],
                )
                threading.Thread(target=self.on_request, args=[stream, head], daemon=True).start()
            case h2.events.ResponseReceived() | h2.events.InformationalResponseReceived():
                stream.heads.append(Message(f"HTTP/2 {event.headers[0][1]}", event.headers[1:]))
            case h2.events.DataReceived(data=data) if data:
                stream.data.append(data)
            case h2.events.TrailersReceived():
                stream.trailers = event.headers
            case h2.events.StreamEnded():
                stream.ended = True
            case h2.events.StreamReset() if stream:
                stream.reset_code = event.error_code

    def close(self):
        with contextlib.suppress(OSError):
            self.socket.shutdown(socket.SHUT_RDWR)

    def reset(self):
        self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.socket.shutdown(socket.SHUT_RD)  # it stays open while it is being read
        with self.acting():
            self.wait(lambda: self.closed)
        self.socket.close()


def answer(stream, head):
    stream.read_all(head)
    stream.respond()


class Http1Service(Service):
    def __init__(self, handle=answer, **options):
        super().__init__(lambda peer, head: handle(Http1Stream(peer, head), head), **options)


class Http2Service(Service):
    def __init__(self, handle=answer, most_streams=1000, **options):
        self.most_streams, self.open = most_streams, []
        super().__init__(handle, **options)
        self.url = self.url.replace("http://", "h2c://")

    def _serve(self, peer):
        def on_request(stream, head):
            self.requests.append(head)
            with contextlib.suppress(Cut, h2.exceptions.ProtocolError):
                self.handle(stream, head)

        self.open.append(connection := Http2Connection(peer.socket, on_request, self.most_streams))
        connection.listen()


def http2_client(proxy):
    proxy.clients.append(Http2Connection(socket.create_connection(("127.0.0.1", proxy.port))))
    return proxy.clients[-1].start()


def streams_to(proxy, version):
    """A function that opens a stream. Those of HTTP/2 share one connection."""
    return http2_client(proxy).stream if version == 2 else lambda: Http1Stream(proxy.connect())
