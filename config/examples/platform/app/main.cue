package app

import (
	"strings"

	"trimtab.dev/platform"
)

#Input: {
	// The container's image, with a tag or a digest.
	image: string & !=""

	// Where it listens for HTTP, and answers GET / once it is ready.
	port: *8080 | int & >0 & <65536

	// The public name under which it is reached.
	host: string & =~"^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$" & strings.MaxRunes(253)

	replicas: {
		min: *2 | int & >0 & <=100
		max: *10 | int & >0 & <=100

		@validate(rule="self.min <= self.max", message="min must not be above max")
	}

	// A PostgreSQL cluster, whose address the container gets as DATABASE_URL.
	database?: {
		instances: *1 | int & >0 & <=5
		sizeGiB:   *5 | int & >0 & <=500
	}
}

#Status: {
	url?: string
}

// What the cluster's administrators provide.
_gateway: {name: "public", namespace: "gateways"}
_issuer: {name: "public", kind: "ClusterIssuer"}

#Render: {
	input: {
		metadata: {name: string, namespace: string}
		spec: #Input
	}

	let Name = input.metadata.name
	let Spec = input.spec
	let Labels = {"app.kubernetes.io/name": "app", "app.kubernetes.io/instance": Name}
	let Metadata = {name: Name, labels: Labels}
	let Healthy = [{type: "Healthy"}]

	// It is guarded, as any custom resource is that the table of kinds does not list as stateless.
	let Database = {
		id: "database"
		object: {
			apiVersion: "postgresql.cnpg.io/v1"
			kind:       "Cluster"
			metadata: name: "\(Name)-db"
			spec: {instances: Spec.database.instances, storage: size: "\(Spec.database.sizeGiB)Gi"}
		}
		readyWhen: Healthy
	}

	// It has no replicas: those are the autoscaler's.
	let Deployment = {
		id: "deployment"
		dependsOn: [if Spec.database != _|_ {"database"}]
		object: {
			apiVersion: "apps/v1"
			kind:       "Deployment"
			metadata:   Metadata
			spec: selector: matchLabels: Labels
			spec: template: {
				metadata: labels: Labels
				spec: {
					automountServiceAccountToken: false
					securityContext: {runAsNonRoot: true, seccompProfile: type: "RuntimeDefault"}
					containers: [{
						name:  "app"
						image: Spec.image
						if Spec.database != _|_ {
							env: [{name: "DATABASE_URL", valueFrom: secretKeyRef: {name: "\(Name)-db-app", key: "uri"}}]
						}
						ports: [{name: "http", containerPort: Spec.port}]
						readinessProbe: httpGet: {path: "/", port: "http"}
						resources: {requests: {cpu: "100m", memory: "256Mi"}, limits: memory: "256Mi"}
						securityContext: {allowPrivilegeEscalation: false, capabilities: drop: ["ALL"]}
					}]
				}
			}
		}
		readyWhen: Healthy
	}

	let Autoscaler = {
		id: "autoscaler"
		object: {
			apiVersion: "autoscaling/v2"
			kind:       "HorizontalPodAutoscaler"
			metadata:   Metadata
			spec: {
				scaleTargetRef: {apiVersion: "apps/v1", kind: "Deployment", name: Name}
				minReplicas: Spec.replicas.min
				maxReplicas: Spec.replicas.max
				metrics: [{type: "Resource", resource: {name: "cpu", target: {type: "Utilization", averageUtilization: 70}}}]
			}
		}
	}

	let Service = {
		id: "service"
		object: {
			apiVersion: "v1"
			kind:       "Service"
			metadata:   Metadata
			spec: {selector: Labels, ports: [{name: "http", port: 80, targetPort: "http"}]}
		}
	}

	let Certificate = {
		id: "certificate"
		object: {
			apiVersion: "cert-manager.io/v1"
			kind:       "Certificate"
			metadata:   Metadata
			spec: {secretName: "\(Name)-tls", dnsNames: [Spec.host], issuerRef: _issuer}
		}
		readyWhen: Healthy
	}

	// No request is sent to the app before it answers.
	let Route = {
		id: "route"
		dependsOn: ["deployment", "service"]
		object: {
			apiVersion: "gateway.networking.k8s.io/v1"
			kind:       "HTTPRoute"
			metadata:   Metadata
			spec: {parentRefs: [_gateway], hostnames: [Spec.host], rules: [{backendRefs: [{name: Name, port: 80}]}]}
		}
		readyWhen: Healthy
	}

	let Monitor = {
		id: "monitor"
		object: {
			apiVersion: "monitoring.coreos.com/v1"
			kind:       "ServiceMonitor"
			metadata:   Metadata
			spec: {selector: matchLabels: Labels, endpoints: [{port: "http"}]}
		}
		readyWhen: Healthy
	}

	output: platform.#Output & {
		nodes: [if Spec.database != _|_ {Database}, Deployment, Autoscaler, Service, Certificate, Route, Monitor]

		status: url: "https://\(Spec.host)"

		violations: [
			// CloudNativePG takes 50 characters, of which "-db" needs three.
			if Name !~ "^[a-z]([-a-z0-9]{0,45}[a-z0-9])?$" {
				path:    "metadata.name"
				message: "must be at most 47 lower-case letters, digits and dashes, starting with a letter"
			},
		]
	}
}
