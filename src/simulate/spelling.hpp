// What the table, the JSON and the page spell alike.
#pragma once

#include <array>
#include <string>

#include "spillway/simulate/result.hpp"

namespace spillway::simulate {

// Like 2024-01-31T12:00:00Z.
std::string utc_text(Duration since_1970);

// Forwarded first.
constexpr std::array<std::size_t, http::Outcome::count> outcomes_in_order() {
  std::array<std::size_t, http::Outcome::count> order{forwarded};
  for (std::size_t i = 0; i < forwarded; ++i) order[i + 1] = i;
  order.back() = client_left;
  return order;
}

// The JSON with the plots' steps, and without the text of skipped lines, which may hold secrets.
std::string as_page_data(const Result& result);

}  // namespace spillway::simulate
