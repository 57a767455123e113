#include "http1_writer.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace spillway::transport {
namespace {

class Digits {
 public:
  explicit Digits(std::uint64_t number, int base = 10)
      : end_(std::to_chars(text_.begin(), text_.end(), number, base).ptr) {}
  std::string_view view() const { return {text_.data(), end_}; }

 private:
  std::array<char, 20> text_{};
  const char* end_;
};

template <class... Parts>
[[gnu::always_inline]] inline char* copy_all(char* next, const Parts&... parts) {
  ((next = std::copy_n(std::string_view(parts).data(), std::string_view(parts).size(), next)), ...);
  return next;
}

template <class... Parts>
[[gnu::always_inline]] inline void put(io::Buffer& output, const Parts&... parts) {
  const std::size_t size = (std::string_view(parts).size() + ...);
  copy_all(output.prepare(size), parts...);
  output.commit(size);
}

void put_fields(io::Buffer& output, http::Fields fields) {
  constexpr std::string_view colon = ": ";
  constexpr std::string_view line_end = "\r\n";
  std::size_t size = fields.size() * (colon.size() + line_end.size());
  for (const http::Field& field : fields) size += field.name.size() + field.value.size();
  char* next = output.prepare(size);
  for (const http::Field& field : fields) {
    next = copy_all(next, field.name, colon, field.value, line_end);
  }
  output.commit(size);
}

// Most heads and small bodies fit, so the buffer seldom grows.
constexpr std::size_t usual_message_size = 2048;

}  // namespace

Http1Writer::Framing Http1Writer::framing_of_body(const http::Head& head, bool trailers_wanted) {
  if (!head.has_body) return Framing::length;
  const bool keeps_trailers =
      head.trailers_may_follow && (trailers_wanted || http::find_field(head.fields, "trailer"));
  return head.content_length && !keeps_trailers ? Framing::length : Framing::chunked;
}

void Http1Writer::send_request(io::Wire& wire, const http::Head& head) {
  ended_ = false;
  // Some services demand a length with these methods, even for no body.
  const bool expects_body = head.method == "POST" || head.method == "PUT" || head.method == "PATCH";
  framing_ = head.has_body || expects_body ? framing_of_body(head, false) : Framing::none;
  io::Buffer& output = wire.output();
  output.prepare(usual_message_size);
  put(output, head.method, " ", head.target, " HTTP/1.1\r\nHost: ", head.authority, "\r\n");
  if (head.accepts_trailers) put(output, "TE: trailers\r\nConnection: TE\r\n");
  send_fields(wire, head, {});
}

void Http1Writer::send_response(io::Wire& wire, const http::Head& head, Framing framing,
                                std::string_view connection) {
  *this = Http1Writer(framing);
  wire.output().prepare(usual_message_size);
  put(wire.output(), "HTTP/1.1 ", Digits(head.status).view(), " ", head.phrase, "\r\n");
  send_fields(wire, head, connection);
}

void Http1Writer::send_fields(io::Wire& wire, const http::Head& head, std::string_view connection) {
  io::Buffer& output = wire.output();
  put_fields(output, head.fields);
  const bool may_have_length = head.status / 100 != 1 && head.status != 204;
  if (framing_ == Framing::chunked) {
    put(output, "Transfer-Encoding: chunked\r\n");
  } else if (framing_ == Framing::length || (head.content_length && may_have_length)) {
    put(output, "Content-Length: ", Digits(head.content_length.value_or(0)).view(), "\r\n");
  }
  // In other responses the field only advertises what this hop cannot offer.
  if (!head.upgrade.empty() && (head.status == 0 || head.status == 101 || head.status == 426)) {
    put(output, "Upgrade: ", head.upgrade, "\r\nConnection: Upgrade\r\n");
  }
  if (!connection.empty()) put(output, "Connection: ", connection, "\r\n");
  put(output, "\r\n");
}

Flow Http1Writer::send_body(io::Wire& wire, std::string_view bytes, io::Then then) {
  if (framing_ == Framing::none || bytes.empty()) return Flow::ready;
  if (framing_ != Framing::chunked) return wire.write(bytes);
  put(wire.output(), Digits(bytes.size(), 16).view(), "\r\n");
  return wire.write(bytes, "\r\n", then);
}

void Http1Writer::send_end(io::Wire& wire, http::Fields trailers) {
  ended_ = true;
  if (framing_ != Framing::chunked) return;
  put(wire.output(), "0\r\n");
  put_fields(wire.output(), trailers);
  put(wire.output(), "\r\n");
}

Flow Http1Writer::flush(io::Wire& wire) {
  const Flow flow = wire.flush();
  if (flow == Flow::ready && ended_ && framing_ == Framing::tunnel) wire.close_write();
  return flow;
}

}  // namespace spillway::transport
