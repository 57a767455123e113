#include "spillway/telemetry/metrics.hpp"

#include <prometheus/collectable.h>
#include <prometheus/text_serializer.h>

#include <limits>

#include "families.hpp"

namespace spillway::telemetry {
namespace {

template <class Counts, class Select>
std::uint64_t total(const Counters::Named<Counts>& counts, Select select) {
  std::uint64_t sum = 0;
  for (const Counts& of_worker : *counts.by_worker) sum += select(of_worker).value();
  return sum;
}

template <class Counts>
void add_histograms(Families& families, std::string name, std::string help, const char* label,
                    const std::vector<Counters::Named<Counts>>& all,
                    std::initializer_list<Histogram Counts::*> parts) {
  Family family(families, prometheus::MetricType::Histogram, std::move(name), std::move(help));
  const auto& bounds = Histogram::bounds_in_micros;
  for (const auto& counts : all) {
    auto& histogram = family.add_series({{label, counts.name}}).histogram;
    const auto total_of_parts = [&](auto select) {
      std::uint64_t sum = 0;
      for (const auto part : parts) {
        sum += total(counts, [&](const Counts& c) -> auto& { return select(c.*part); });
      }
      return sum;
    };
    for (std::size_t i = 0; i <= bounds.size(); ++i) {
      histogram.sample_count +=
          total_of_parts([i](const Histogram& h) -> auto& { return h.buckets[i]; });
      histogram.bucket.push_back(
          {histogram.sample_count, i < bounds.size() ? static_cast<double>(bounds[i]) / 1e6
                                                     : std::numeric_limits<double>::infinity()});
    }
    const std::uint64_t micros =
        total_of_parts([](const Histogram& h) -> auto& { return h.sum_in_micros; });
    histogram.sample_sum = static_cast<double>(micros) / 1e6;
  }
}

void add_traffic(Families& families, const Scrape& scrape) {
  const Counters& counters = scrape.counters;
  Family requests = counter(families, "spillway_requests_total", "Requests, by how they ended.");
  for (const auto& route : counters.routes) {
    for (std::size_t i = 0; i < http::Outcome::count; ++i) {
      requests.add(total(route, [i](const RouteCounters& c) -> auto& { return c.outcomes[i]; }),
                   {{"route", route.name}, {"outcome", std::string(http::Outcome(i).name())}});
    }
  }
  Family responses = counter(families, "spillway_responses_total",
                             "Responses sent to clients, Spillway's own included.");
  for (const auto& route : counters.routes) {
    for (std::size_t i = 0; i < std::tuple_size_v<decltype(RouteCounters::status_classes)>; ++i) {
      responses.add(
          total(route, [i](const RouteCounters& c) -> auto& { return c.status_classes[i]; }),
          {{"route", route.name}, {"class", std::to_string(i + 1) + "xx"}});
    }
  }
  Family retries = counter(families, "spillway_retries_total", "Calls made by a retry rule.");
  for (std::size_t i = 0; i < scrape.rules.routes.size(); ++i) {
    const routing::RouteRule& route = scrape.rules.routes[i];
    if (route.retry) retries.add(scrape.status.routes[i].retries, {{"route", route.name}});
  }
  add_histograms(families, "spillway_request_duration_seconds",
                 "Time from a request's head to the end of its response.", "route", counters.routes,
                 {&RouteCounters::forwarded_duration, &RouteCounters::other_duration});
  add_histograms(families, "spillway_upstream_duration_seconds",
                 "Time from a request's end to the service's response head.", "upstream",
                 counters.upstreams, {&UpstreamCounters::duration});
  add_histograms(families, "spillway_queue_wait_seconds", "Time spent waiting for a slot.",
                 "upstream", counters.upstreams, {&UpstreamCounters::queue_wait});
}

void add_limits(Families& families, const Scrape& scrape) {
  Family refusals = counter(families, "spillway_limit_refusals_total",
                            "Requests that a limit refused, or would have in a dry run.");
  const auto add = [&](const std::string& route, const auto& rules, const auto& figures) {
    for (std::size_t i = 0; i < rules.size(); ++i) {
      refusals.add(figures[i].refusals, {{"route", route},
                                         {"limit", rules[i].label},
                                         {"dry_run", rules[i].dry_run ? "true" : "false"}});
    }
  };
  add("", scrape.rules.limits, scrape.status.limits);
  for (std::size_t i = 0; i < scrape.rules.routes.size(); ++i) {
    add(scrape.rules.routes[i].name, scrape.rules.routes[i].limits, scrape.status.routes[i].limits);
  }
  gauge(families, "spillway_tracked_keys", "Keys that limits hold state for.")
      .add(scrape.status.tracked_keys);
  counter(families, "spillway_evicted_keys_total", "Keys forgotten because the table was full.")
      .add(scrape.status.evicted_keys);
}

void add_upstreams(Families& families, const Scrape& scrape) {
  using Figures = admission::Status::Upstream;
  const auto add = [&](Family family, std::uint32_t Figures::* figure) {
    for (std::size_t i = 0; i < scrape.rules.upstreams.size(); ++i) {
      family.add(scrape.status.upstreams[i].*figure,
                 {{"upstream", scrape.rules.upstreams[i].name}});
    }
  };
  add(gauge(families, "spillway_in_flight", "Requests that hold a slot."), &Figures::in_flight);
  add(gauge(families, "spillway_concurrency_limit", "The number of slots."),
      &Figures::concurrency_limit);
  add(gauge(families, "spillway_queue_depth", "Requests that wait for a slot."),
      &Figures::queue_depth);
}

void add_breakers(Families& families, const Scrape& scrape) {
  using Figures = admission::Status::Breaker;
  const auto add = [&](Family family, auto Figures::* figure) {
    const auto& upstreams = scrape.rules.upstreams;
    for (std::size_t i = 0; i < upstreams.size(); ++i) {
      family.add(scrape.status.upstreams[i].breaker.*figure,
                 {{"upstream", upstreams[i].name}, {"route", ""}});
    }
    for (std::size_t i = 0; i < scrape.rules.routes.size(); ++i) {
      const routing::RouteRule& route = scrape.rules.routes[i];
      if (!route.breaker) continue;
      family.add(scrape.status.routes[i].breaker.*figure,
                 {{"upstream", upstreams[route.upstream].name}, {"route", route.name}});
    }
  };
  add(gauge(families, "spillway_breaker_state", "0 closed, 1 open, 2 half-open."), &Figures::state);
  add(counter(families, "spillway_breaker_trips_total", "Times that a breaker opened."),
      &Figures::trips);
  add(counter(families, "spillway_breaker_refusals_total",
              "Requests that a breaker refused, or would have in a dry run."),
      &Figures::refusals);
}

void add_operations(Families& families, const ProcessFigures& process) {
  counter(families, "spillway_config_reloads_total", "Reloads of the rules file.")
      .add(process.reloads_succeeded, {{"result", "success"}})
      .add(process.reloads_failed, {{"result", "failure"}});
  gauge(families, "spillway_config_last_reload_successful",
        "0 while the file is bad and older rules are in force.")
      .add(process.last_reload_succeeded);
  gauge(families, "spillway_connections", "Open client connections.").add(process.connections);
  gauge(families, "spillway_buffer_bytes", "Memory counted against bounds.memory.")
      .add(process.buffer_bytes);
  counter(families, "spillway_connections_shed_total",
          "Client connections closed to stay within a bound.")
      .add(process.shed_for_connections, {{"bound", "connections"}})
      .add(process.shed_for_memory, {{"bound", "memory"}});
  counter(families, "spillway_log_lines_dropped_total", "Lines that were not read in time.")
      .add(process.dropped_log_lines);
  gauge(families, "spillway_build_info", "Always 1.")
      .add(1, {{"version", std::string(process.version)}});
}

void add_cluster(Families& families, const Scrape& scrape) {
  const ProcessFigures::Cluster& cluster = scrape.process.cluster;
  gauge(families, "spillway_cluster_connected", "1 while Redis answers; 0 also without a cluster.")
      .add(cluster.connected);
  gauge(families, "spillway_cluster_replicas",
        "The last known number of live replicas; 0 without a cluster.")
      .add(cluster.replicas);
  counter(families, "spillway_cluster_outages_total", "Times that Redis was lost or absent.")
      .add(cluster.outages);
  counter(families, "spillway_cluster_redis_calls_total", "Calls for leases and heartbeats.")
      .add(cluster.redis_calls);
  counter(families, "spillway_cluster_share_decisions_total",
          "Times that a cluster limit judged a request by this replica's share, without Redis.")
      .add(scrape.status.decided_by_share);
  const ProcessFigures::EnvoyCalls& envoy = scrape.process.envoy_calls;
  counter(families, "spillway_envoy_calls_total", "Calls to the rate-limit service for Envoy.")
      .add(envoy.ok, {{"result", "ok"}})
      .add(envoy.over_limit, {{"result", "over_limit"}})
      .add(envoy.invalid, {{"result", "invalid"}});
}

class ScrapeCollectable final : public prometheus::Collectable {
 public:
  explicit ScrapeCollectable(const Scrape& scrape) : scrape_(scrape) {}

  Families Collect() const override {
    Families families;
    add_traffic(families, scrape_);
    add_limits(families, scrape_);
    add_upstreams(families, scrape_);
    add_breakers(families, scrape_);
    add_cluster(families, scrape_);
    add_operations(families, scrape_.process);
    add_process_metrics(families);
    return families;
  }

 private:
  const Scrape& scrape_;
};

}  // namespace

std::string render_metrics(const Scrape& scrape) {
  return prometheus::TextSerializer().Serialize(ScrapeCollectable(scrape).Collect());
}

}  // namespace spillway::telemetry
