#include "commands.hpp"
#include "instance.hpp"
#include "spillway/config/load.hpp"

namespace spillway::app {

void run_proxy(const RunOptions& options) {
  ListenOptions listen;
  if (!options.listen.empty()) {
    listen.proxy = config::parse_listen_option("--listen", options.listen);
  }
  if (!options.admin_listen.empty()) {
    listen.admin = config::parse_listen_option("--admin-listen", options.admin_listen);
  }
  std::optional<RulesFile> file;
  if (!options.config.empty()) file.emplace(options.config);
  LoadedRules rules =
      file ? file->load()
           : LoadedRules{config::settings_for_upstream(options.upstream, options.upstream_source)};

  io::Loop loop;
  const Instance instance(std::move(rules), listen, std::move(file));
  loop.run();
}

}  // namespace spillway::app
