// A log format: it cuts records out of a log and offers their cells to the columns.
#pragma once

#include <memory>
#include <string_view>

#include "columns.hpp"
#include "records.hpp"

namespace spillway::simulate {

struct Reading {
  enum class Kind : std::uint8_t { cells, nothing, broken };
  Kind kind = Kind::cells;
  std::string_view cause;

  static Reading broken(std::string_view cause) { return {Kind::broken, cause}; }
};

inline constexpr Reading nothing_read{Reading::Kind::nothing};
inline constexpr Reading too_long{Reading::Kind::broken, "it is longer than 256 KiB"};

class Format {
 public:
  virtual ~Format() = default;

  virtual std::string_view name() const = 0;
  virtual bool has_fixed_columns() const { return false; }
  // Takes at least one byte of `ahead`, which is not empty.
  virtual Reading read(std::string_view ahead) = 0;
};

// Each of these is null unless `text`, from the start of a line, begins a log of its format.
std::unique_ptr<Format> as_combined_log(std::string_view text, Records& records, Columns& columns);
std::unique_ptr<Format> as_json_log(std::string_view text, Records& records, Columns& columns);
// Looks for a header among the first lines, and takes all up to it.
std::unique_ptr<Format> as_table(Records& records, Columns& columns);

inline constexpr int most_lines_before_start = 100;

}  // namespace spillway::simulate
