#include "dispatch.hpp"

#include <array>
#include <web/dashboard.hpp>

#include "digest.hpp"
#include "endpoints.hpp"
#include "spillway/http/answer.hpp"
#include "spillway/telemetry/metrics.hpp"

namespace spillway::admin {
namespace {

using transport::Reply;

constexpr std::string_view how_to_turn_on =
    "The dashboard and the API are off. To turn them on, put admin: {token: \"${ADMIN_TOKEN}\"} in "
    "the rules file, and set ADMIN_TOKEN to a long random text.";

constexpr std::array<http::Field, 4> protections{{
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"},
}};

struct Asset {
  std::string_view path;
  std::string_view content_type;
  std::string_view content;
};

// They hold no data, so they need no token.
constexpr std::array<Asset, 4> assets{{
    {"/", "text/html; charset=utf-8", web::dashboard::html},
    {"/dashboard.js", "text/javascript; charset=utf-8", web::dashboard::script},
    {"/dashboard.css", "text/css; charset=utf-8", web::dashboard::styles},
    {"/icon.svg", "image/svg+xml", web::dashboard::icon},
}};

// The first stands for a method that is not allowed.
using AnyEndpoint = std::variant<std::monostate, Endpoint*, SlowEndpoint*>;

struct Resource {
  std::string_view path;
  std::string_view methods;
  AnyEndpoint get;
  AnyEndpoint post;
  AnyEndpoint put;
  AnyEndpoint erase;

  AnyEndpoint endpoint_for(std::string_view method) const {
    if (method == "GET" || method == "HEAD") return get;
    if (method == "POST") return post;
    if (method == "PUT") return put;
    return method == "DELETE" ? erase : AnyEndpoint();
  }
};

constexpr std::string_view only_reading = "GET, HEAD";
constexpr std::array<Resource, 13> resources{{
    {"/api/status", only_reading, get_status},
    {"/api/history", only_reading, get_history},
    {"/api/routes", only_reading, get_routes},
    {"/api/route", only_reading, get_route},
    {"/api/upstreams", only_reading, get_upstreams},
    {"/api/upstream", only_reading, get_upstream},
    {"/api/limits", only_reading, get_limits},
    {"/api/limit", only_reading, get_limit},
    {"/api/events", only_reading, get_events},
    {"/api/fleet", only_reading, get_fleet},
    {.path = "/api/rules", .methods = "GET, HEAD, PUT", .get = get_rules, .put = put_rules},
    {.path = "/api/rules/check", .methods = "POST", .post = check_rules},
    {.path = "/api/switches",
     .methods = "GET, HEAD, POST, DELETE",
     .get = get_switches,
     .post = post_switch,
     .erase = delete_switch},
}};

Reply reply_with(const Problem& problem, std::vector<http::Field> fields = {}) {
  json::object body{{"status", problem.status},
                    {"title", http::status_phrase(problem.status)},
                    {"detail", problem.what()}};
  body.insert(problem.members.begin(), problem.members.end());
  return {problem.status, "application/problem+json", to_text(body) + '\n', std::move(fields)};
}

Reply reply_with(const json::object& answer) {
  return {.content_type = "application/json", .body = to_text(answer) + '\n'};
}

Reply protect(Reply reply) {
  reply.fields.insert(reply.fields.end(), protections.begin(), protections.end());
  return reply;
}

Reply reply_later(SlowEndpoint& endpoint, Desk& desk, const Arguments& arguments) {
  const auto late = std::make_shared<transport::LateReply>();
  endpoint(desk, arguments, [late](const std::variant<json::object, Problem>& answer) {
    late->give(protect(std::visit([](const auto& given) { return reply_with(given); }, answer)));
  });
  return {.late = late};
}

bool carries_token(const http::Head& request, std::string_view token) {
  constexpr std::string_view scheme = "Bearer ";
  const std::string_view credentials =
      http::find_field(request.fields, "Authorization").value_or("");
  return http::starts_with_ignoring_case(credentials, scheme) &&
         is_same_secret(http::trim(credentials.substr(scheme.size())), token);
}

Reply answer_api(Desk& desk, const http::Head& request, std::string_view path,
                 std::string_view body) {
  if (!desk.recorder) return reply_with(Problem{404, std::string(how_to_turn_on)});
  if (!carries_token(request, desk.subject.settings().admin_token)) {
    return reply_with(Problem{401, "Send admin.token in the header Authorization: Bearer TOKEN."},
                      {{"WWW-Authenticate", "Bearer realm=\"Spillway\""}});
  }
  const auto* const resource = std::ranges::find(resources, path, &Resource::path);
  if (resource == resources.end())
    return reply_with(Problem{404, "No such endpoint. Try /api/status."});
  const AnyEndpoint endpoint = resource->endpoint_for(request.method);
  if (std::holds_alternative<std::monostate>(endpoint)) {
    return reply_with(Problem{405, "Use " + std::string(resource->methods) + '.'},
                      {{"Allow", resource->methods}});
  }
  try {
    const bool takes_body = request.method == "POST" || request.method == "PUT";
    if (takes_body) Arguments::of_query(request.target).allow_only({});
    const Arguments arguments =
        takes_body ? Arguments::of_body(body) : Arguments::of_query(request.target);
    if (const auto* slow = std::get_if<SlowEndpoint*>(&endpoint))
      return reply_later(**slow, desk, arguments);
    return reply_with(std::get<Endpoint*>(endpoint)(desk, arguments));
  } catch (const Problem& problem) {
    return reply_with(problem);
  } catch (const std::runtime_error& error) {
    return reply_with(Problem{500, error.what()});
  }
}

Reply answer_without_token(Desk& desk, std::string_view method, std::string_view path) {
  const auto* const asset = std::ranges::find(assets, path, &Asset::path);
  if (asset == assets.end() && path != "/metrics" && path != "/healthz" && path != "/readyz") {
    return {.status = 404,
            .body = "Not found. Try /, /api/status, /metrics, /healthz or /readyz.\n"};
  }
  if (method != "GET" && method != "HEAD") {
    return {.status = 405, .body = "Use GET.\n", .fields = {{"Allow", only_reading}}};
  }
  if (asset != assets.end()) {
    if (!desk.recorder) return {.status = 404, .body = std::string(how_to_turn_on) + '\n'};
    return {.content_type = asset->content_type, .body = std::string(asset->content)};
  }
  if (path == "/metrics") {
    return {.content_type = telemetry::metrics_content_type, .body = desk.subject.metrics()};
  }
  if (path == "/readyz" && !desk.subject.is_ready())
    return {.status = 503, .body = "shutting down\n"};
  return {.body = "ok\n"};
}

}  // namespace

Reply dispatch(Desk& desk, const http::Head& request, std::string_view body) {
  const std::string_view path = request.target.substr(0, request.target.find('?'));
  return protect(path == "/api" || path.starts_with("/api/")
                     ? answer_api(desk, request, path, body)
                     : answer_without_token(desk, request.method, path));
}

}  // namespace spillway::admin
