#include "runtime/apply/gitops.hpp"

#include <array>

#include "kube/object.hpp"

namespace trimtab::runtime {

std::string kept_by(const Json& object) {
  struct Mark {
    const char* tool;
    const char* name;  ///< Of a label or an annotation.
  };
  constexpr std::array marks{Mark{"Flux", "kustomize.toolkit.fluxcd.io/name"},
                             Mark{"Flux", "helm.toolkit.fluxcd.io/name"},
                             Mark{"Argo CD", "argocd.argoproj.io/tracking-id"},
                             Mark{"Argo CD", "argocd.argoproj.io/instance"},
                             Mark{"Config Sync", "configsync.gke.io/manager"},
                             Mark{"Fleet", "objectset.rio.cattle.io/id"},
                             Mark{"kapp", "kapp.k14s.io/app"},
                             Mark{"Helm", "meta.helm.sh/release-name"}};
  if (!kube::controller_of(object).is_null()) return "";
  for (const auto& [tool, name] : marks) {
    if (!kube::label_of(object, name).empty() || !kube::annotation_of(object, name).empty()) return tool;
  }
  // Argo CD 2 tracks by this label, which many other things set too.
  const bool is_applied_by_argo = std::ranges::any_of(at(object, "metadata", "managedFields"), [](const Json& entry) {
    return text_at(entry, "manager").starts_with("argocd-");
  });
  return is_applied_by_argo && !kube::label_of(object, "app.kubernetes.io/instance").empty() ? "Argo CD" : "";
}

}  // namespace trimtab::runtime
