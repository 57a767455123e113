// A place is in at most one list: a caller's waiters, the timely holders or the overdue ones.
#pragma once

#include <boost/intrusive/list.hpp>

#include "spillway/overload/gate.hpp"

namespace spillway::overload {

using PlaceList = boost::intrusive::list<
    Place, boost::intrusive::member_hook<Place, decltype(Place::hook), &Place::hook>>;

}  // namespace spillway::overload
