package database

import (
	"strings"

	"trimtab.dev/platform"
)

#Quantity: string & =~"^[1-9][0-9]{0,5}[MGT]i$" & strings.MaxRunes(8)

#Input: {
	// The kind of server. It cannot change, because neither can read the other's files.
	engine: *"postgres" | "mysql" @immutable()

	// The server's image, with a tag or a digest. The default is the engine's official image.
	image?: string & !=""

	// The memory that the server gets, such as 512Mi.
	memory: *"512Mi" | #Quantity

	storage: {
		// Whether the data outlives the pod. If you turn this off, the claim stays until you accept its deletion.
		persistent: *true | bool

		// The size of the volume, such as 10Gi.
		size: *"1Gi" | #Quantity @formerly(diskSize)

		// The claim's StorageClass. The default is the cluster's.
		className?: string & !=""

		@validate(rule="self.persistent || !has(self.className)", message="className needs persistent: true")
	}

	// A Secret whose keys become the server's environment variables. The server restarts when it changes.
	envSecret?: string & !=""
}

#Status: {
	// Where the server answers within the cluster.
	host?: string

	// The Secret with the keys host, port, database, username, password and url.
	connectionSecret?: string
}

// All that differs between the engines.
_engines: {
	postgres: {
		image:       "postgres:17"
		port:        5432
		dataFolder:  "/var/lib/postgresql/data"
		passwordEnv: "POSTGRES_PASSWORD"
		env: {POSTGRES_USER: "app", POSTGRES_DB: "app", PGDATA: "\(dataFolder)/pgdata"}
	}
	mysql: {
		image:       "mysql:8.4"
		port:        3306
		dataFolder:  "/var/lib/mysql"
		passwordEnv: "MYSQL_PASSWORD"
		env: {MYSQL_USER: "app", MYSQL_DATABASE: "app", MYSQL_RANDOM_ROOT_PASSWORD: "yes"}
	}
}

#Render: {
	input: {
		metadata: {name: string, namespace: string}
		spec: #Input
	}
	instance: platform.#Instance
	observed: [string]: _

	let Name = input.metadata.name
	let Spec = input.spec
	let Engine = _engines[Spec.engine]
	let Host = "\(Name).\(input.metadata.namespace).svc"
	let Password = {from: {node: "login", key: "password"}}
	let Selector = {"app.kubernetes.io/name": "database", "app.kubernetes.io/instance": Name}
	let Labels = {
		Selector
		for key, value in instance.labels if key == "example.com/cost-center" {(key): value}
	}

	let Login = {
		id: "login"
		object: {
			apiVersion: "v1"
			kind:       "Secret"
			metadata: {name: "\(Name)-login", labels: Labels}
		}
		// No rotation: both engines read the password only when they make their data folder.
		secretValues: password: generate: length: 32
	}

	// It has no readyWhen, because many StorageClasses bind a claim only once its pod exists.
	let Claim = {
		id: "claim"
		object: {
			apiVersion: "v1"
			kind:       "PersistentVolumeClaim"
			metadata: {name: "\(Name)-data", labels: Labels}
			spec: {
				accessModes: ["ReadWriteOnce"]
				resources: requests: storage: Spec.storage.size
				if Spec.storage.className != _|_ {storageClassName: Spec.storage.className}
			}
		}
	}

	// The ConfigMaps whose files the server runs when it makes its data folder.
	let Scripts = {
		id: "scripts"
		applyPolicy: mode: "Observe"
		selector: matchLabels: "example.com/initializes": Name
		object: {apiVersion: "v1", kind: "ConfigMap"}
	}

	let Environment = {
		id: "environment"
		applyPolicy: mode: "Observe"
		object: {apiVersion: "v1", kind: "Secret", metadata: name: Spec.envSecret}
	}

	let Service = {
		id: "service"
		object: {
			apiVersion: "v1"
			kind:       "Service"
			metadata: {name: Name, labels: Labels}
			spec: {selector: Selector, ports: [{name: "sql", port: Engine.port}]}
		}
	}

	let Pod = {
		metadata: labels: Labels
		if Spec.envSecret != _|_ {
			metadata: annotations: "example.com/environment": observed.environment.checksum
		}
		spec: {
			automountServiceAccountToken: false
			securityContext: {runAsNonRoot: true, runAsUser: 999, fsGroup: 999, seccompProfile: type: "RuntimeDefault"}
			containers: [{
				name:  "server"
				image: *Spec.image | Engine.image
				env: [
					for key, text in Engine.env {name: key, value: text},
					{name: Engine.passwordEnv, valueFrom: secretKeyRef: {name: Login.object.metadata.name, key: "password"}},
				]
				if Spec.envSecret != _|_ {envFrom: [{secretRef: name: Spec.envSecret}]}
				ports: [{name: "sql", containerPort: Engine.port}]
				readinessProbe: {tcpSocket: port: "sql", periodSeconds: 5}
				resources: {requests: {cpu: "100m", memory: Spec.memory}, limits: memory: Spec.memory}
				securityContext: {allowPrivilegeEscalation: false, capabilities: drop: ["ALL"]}
				volumeMounts: [
					{name: "data", mountPath: Engine.dataFolder},
					{name: "scripts", mountPath: "/docker-entrypoint-initdb.d"},
				]
			}]
			volumes: [{
				name: "data"
				if Spec.storage.persistent {persistentVolumeClaim: claimName: Claim.object.metadata.name}
				if !Spec.storage.persistent {emptyDir: sizeLimit: Spec.storage.size}
			}, {
				name: "scripts"
				projected: sources: [for script in observed.scripts.items {configMap: name: script.metadata.name}]
			}]
		}
	}

	let Server = {
		id: "server"
		dependsOn: ["login", "scripts", if Spec.storage.persistent {"claim"}, if Spec.envSecret != _|_ {"environment"}]
		object: {
			apiVersion: "apps/v1"
			kind:       "StatefulSet"
			metadata: {name: Name, labels: Labels}
			spec: {replicas: 1, serviceName: Name, selector: matchLabels: Selector, template: Pod}
		}
		readyWhen: [{type: "Healthy"}]
	}

	// It appears once the server answers, so a pod that mounts it starts no sooner.
	let Connection = {
		id: "connection"
		dependsOn: ["server", "service"]
		object: {
			apiVersion: "v1"
			kind:       "Secret"
			metadata: {name: "\(Name)-connection", labels: Labels}
			stringData: {host: Host, port: "\(Engine.port)", database: "app", username: "app"}
		}
		secretValues: {
			password: Password
			url: ["\(Spec.engine)://app:", Password, "@\(Host):\(Engine.port)/app"]
		}
	}

	output: platform.#Output & {
		nodes: [
			Login,
			if Spec.storage.persistent {Claim},
			Scripts,
			if Spec.envSecret != _|_ {Environment},
			Service,
			Server,
			Connection,
		]

		status: {host: Host, connectionSecret: Connection.object.metadata.name}

		violations: [
			// A StatefulSet adds 11 characters to its name, in a label that may have 63.
			if Name !~ "^[a-z]([-a-z0-9]{0,50}[a-z0-9])?$" {
				path:    "metadata.name"
				message: "must be at most 52 lower-case letters, digits and dashes, starting with a letter"
			},
			if !Spec.storage.persistent {
				path:     "spec.storage.persistent"
				message:  "the data is lost whenever the pod is replaced"
				severity: "Warning"
			},
		]
	}
}
