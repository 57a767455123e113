// Keeps the process in the cluster that its settings name, if they name one. The main thread's.
#pragma once

#include "spillway/cluster/member.hpp"
#include "spillway/telemetry/metrics.hpp"

namespace spillway::app {

class Membership {
 public:
  // Leaves and joins only if something has changed. It comes before the engine loads these rules.
  void follow(admission::Engine& engine, const config::Settings& settings,
              const std::shared_ptr<const io::TlsContext>& tls,
              const config::ListenAddress& listen);

  // Null without a cluster. It is valid until the next follow().
  cluster::Member* member() const { return member_.get(); }
  // Its counts include those of former members.
  telemetry::ProcessFigures::Cluster figures() const;

 private:
  std::optional<config::ClusterSettings> settings_;
  std::optional<routing::HashSecret> secret_;
  std::shared_ptr<const io::TlsContext> tls_;
  std::unique_ptr<cluster::Member> member_;
  telemetry::ProcessFigures::Cluster former_;
  bool has_started_ = false;
};

}  // namespace spillway::app
