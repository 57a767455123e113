#include "masking.hpp"

#include "digest.hpp"
#include "spillway/config/secrets.hpp"

namespace spillway::admin {

std::string shown_key(const config::Settings& settings, std::span<const admission::KeyPart> parts) {
  using Kind = routing::KeySource::Kind;
  std::string shown;
  for (const auto& [source, text] : parts) {
    const bool is_public =
        source == Kind::ip || source == Kind::host || source == Kind::path || source == Kind::param;
    if (!shown.empty()) shown += ", ";
    shown += is_public && !config::reveals_environment(settings, text)
                 ? text
                 : "sha256:" + hex_digest(text).substr(0, 8) + "\u2026";
  }
  return shown;
}

}  // namespace spillway::admin
