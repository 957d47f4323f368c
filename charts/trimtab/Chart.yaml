apiVersion: v2
name: trimtab
description: A small, complete Kubernetes operator
type: application
version: 0.3.0
appVersion: 0.3.0
kubeVersion: ">=1.30.0-0"
