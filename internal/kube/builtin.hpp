#pragma once

#include "kube/resource.hpp"

/// The resources of Kubernetes itself that trimtab names. They need no discovery.
namespace trimtab::kube::builtin {

inline const Resource config_maps{"", "v1", "ConfigMap", "configmaps"};
inline const Resource events{"", "v1", "Event", "events"};
inline const Resource namespaces{"", "v1", "Namespace", "namespaces", false};
inline const Resource persistent_volume_claims{"", "v1", "PersistentVolumeClaim", "persistentvolumeclaims"};
inline const Resource pods{"", "v1", "Pod", "pods"};
inline const Resource secrets{"", "v1", "Secret", "secrets"};
inline const Resource service_accounts{"", "v1", "ServiceAccount", "serviceaccounts"};
inline const Resource services{"", "v1", "Service", "services"};

inline const Resource daemon_sets{"apps", "v1", "DaemonSet", "daemonsets"};
inline const Resource deployments{"apps", "v1", "Deployment", "deployments"};
inline const Resource replica_sets{"apps", "v1", "ReplicaSet", "replicasets"};
inline const Resource stateful_sets{"apps", "v1", "StatefulSet", "statefulsets"};

inline const Resource cron_jobs{"batch", "v1", "CronJob", "cronjobs"};
inline const Resource jobs{"batch", "v1", "Job", "jobs"};

inline const Resource cluster_role_bindings{"rbac.authorization.k8s.io", "v1", "ClusterRoleBinding",
                                            "clusterrolebindings", false};
inline const Resource cluster_roles{"rbac.authorization.k8s.io", "v1", "ClusterRole", "clusterroles", false};
inline const Resource role_bindings{"rbac.authorization.k8s.io", "v1", "RoleBinding", "rolebindings"};
inline const Resource roles{"rbac.authorization.k8s.io", "v1", "Role", "roles"};

inline const Resource crds{"apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions",
                           false};
inline const Resource autoscalers{"autoscaling", "v2", "HorizontalPodAutoscaler", "horizontalpodautoscalers"};
inline const Resource storage_classes{"storage.k8s.io", "v1", "StorageClass", "storageclasses", false};
inline const Resource leases{"coordination.k8s.io", "v1", "Lease", "leases"};
inline const Resource subject_access_reviews{"authorization.k8s.io", "v1", "SubjectAccessReview",
                                             "subjectaccessreviews", false};
inline const Resource validating_webhooks{"admissionregistration.k8s.io", "v1", "ValidatingWebhookConfiguration",
                                          "validatingwebhookconfigurations", false};

}  // namespace trimtab::kube::builtin
