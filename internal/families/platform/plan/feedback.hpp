#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/json.hpp"
#include "base/time.hpp"
#include "kube/resource.hpp"

// Stops a live value that feeds itself, within one instance or through several. Values in, values out.
//
// A value that changes soon after trimtab has written its object is taken for an echo of that write. After many echoes
// in a row the next write waits. A value that goes on changing then is someone else's; one that rests, and echoes the
// write that follows, is a loop.
namespace trimtab::platform {

inline constexpr Reason feedback_loop{"FeedbackLoop"};
inline constexpr int max_echoes = 10;
/// What changes later than this after a write is no echo of it.
inline constexpr Duration echo_time = 5s;

/// A hash of what the module is given of each observed object, and the graphs that write that object.
Json sightings_of(const Json& observed, const Json& given);

/// What an instance has rendered from live values.
struct LiveRender {
  kube::Key graph;
  Json sightings;
  std::size_t output = 0;        ///< A hash.
  bool has_new_input = false;    ///< The spec or the module has changed.
  bool was_stopped = false;      ///< As the instance's status says.
  bool is_applied = false;       ///< The stored graph has been acted on.
  TextMap changed;               ///< For each part that differs from what is stored, the field, in words.
  bool changes_objects = false;  ///< And not only the status.

  /// `status` is the module's part of the instance's status.
  static LiveRender of(const Json& stored_graph, const Json& graph, const Json& stored_status, const Json& status);
};

/// What has led to an instance's latest write.
struct Trace {
  std::map<std::string, std::size_t> seen;
  std::size_t output = 0;
  Instant written_at;
  bool is_landing = false;  ///< The write's time starts only once the graph has acted on it, however long the queue.
  std::map<std::string, int> rounds;  ///< How often each graph has been written in this chain of echoes.
  std::set<std::string> parts;        ///< Those of its own that have changed in it.
};
/// By the text of the graph's key.
using Traces = std::map<std::string, Trace>;

struct FeedbackWait {
  Instant until;
  std::string why;
};

/// Nothing if the render may be stored, and a `FeedbackLoop` if it never may. Brings its trace up to date.
Result<std::optional<FeedbackWait>> decide_feedback(Traces& traces, const LiveRender& render, Instant now);

}  // namespace trimtab::platform
