#pragma once

#include "inspect/doctor/examination.hpp"

namespace trimtab::inspect {

/// Makes one finding of the instances of a generated kind that fail alike, in whatever namespaces.
class SharedFaults {
 public:
  explicit SharedFaults(Examination& exam) : exam_(exam) {}

  void count(const Node& instance) { ++instances_[instance.kind]; }
  /// For a problem at `node`, which is `instance` or lies below it.
  Finding& add(Finding finding, const Node& node, const Node& instance);
  /// Where the fault is the generator's, or all its instances have it, the finding names the generator and its cure.
  void blame_generators();

 private:
  struct Fault {
    Finding* finding = nullptr;
    const Kind* kind = nullptr;
    std::set<const Node*> instances;
    std::string edit_command;  ///< Of the first of them.
    bool is_generators = false;
    bool is_blamed = false;  ///< The finding is about the generator already.
  };

  Examination& exam_;
  std::map<const Kind*, std::size_t> instances_;
  std::map<std::string, Fault> faults_;
};

}  // namespace trimtab::inspect
