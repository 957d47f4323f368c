// Package platform describes what a trimtab module may render. Every definition is closed, so `cue vet` and an editor
// refuse a misspelt or misplaced key. None of them adds a default: a module renders the same with and without it.
package platform

// What `#Render.output` holds.
#Output: {
	metadata?: {name?: string, version?: string, platformRef?: string}

	nodes: [...#Node]

	violations?: [...#Violation]

	// Each field shows in the instance's status once it is concrete.
	status?: {...}
}

// One object, and how trimtab treats it.
#Node: {
	// Unique within the output. `dependsOn` and `observed` know the node by it.
	id!: string & !=""

	// In place of `object`: a Helm chart. Each of its objects is a node, with the id "<id>/<Kind>/<name>".
	chart?: #Chart

	if chart == _|_ {
		object!: _
	}

	// A namespaced object that names no namespace gets the instance's. Each item of a list, such as a RoleList, is a node.
	object?: {
		apiVersion!: string
		kind!:       string
		...
	}

	// The ids of the nodes that must be ready before this object is made.
	dependsOn?: [...string]

	// The ids of the nodes that must have been applied before, and need not be ready.
	after?: [...string]

	// All of these must hold. Without any, the node is ready once its object exists.
	readyWhen?: [...#ReadyWhen]

	applyPolicy?: #ApplyPolicy

	// For a Secret: values that never pass through the module. The parts of a list are joined.
	secretValues?: [string]: #SecretPart | [...#SecretPart]

	// For a node of mode Observe, in place of a name. `observed.<id>.items` holds the objects that match.
	selector?: #LabelSelector
}

#Chart: {
	// A key of the Transform's `spec.charts`, or a folder of charts/ in the module's source.
	name!: string

	values?: {...}

	// For what the chart has no value for. Without a name, a patch is for all objects of its kind.
	patches?: [...{
		kind!: string
		name?: string

		// Merged into the object. Items of a list are matched by their name, and null removes a field.
		object?: {...}
		applyPolicy?: #ApplyPolicy
		readyWhen?: [...#ReadyWhen]
	}]

	// Each new text has the chart's own certificates and keys made anew.
	certificateRotation?: string
}

#ReadyWhen: {
	// Healthy judges by the kind's own rule: a finished rollout, a complete Job, a bound claim, a status that says so.
	type!: "Exists" | "Healthy" | "DeploymentAvailable" | "ConditionMatch" | "Expression"

	// For ConditionMatch. The status is "True" unless it is given.
	conditionType?:   string
	conditionStatus?: string

	// For Expression. While it is not concrete, the node is not ready.
	holds?: bool

	// For Expression: that it will not hold until someone acts, which fails the instance, and why it does not hold.
	failed?:  bool
	message?: string
}

#ApplyPolicy: {
	// Apply, the default, keeps the object as rendered. Create makes it once. Adopt takes over one that exists.
	// Observe only reads it.
	mode?: "Apply" | "Create" | "Adopt" | "Observe"

	// Force takes over an object, or a field, that was someone else's. The default is Error.
	conflictPolicy?: "Error" | "Force"

	// Delete lets the object go with its node or its instance, Orphan leaves it in place, and Confirm guards it: it is
	// deleted only with consent. The default is Confirm for what may hold data, and otherwise Delete.
	deletionPolicy?: "Delete" | "Orphan" | "Confirm"

	// IfImmutable deletes the object and makes it again when only that can change a field. The default is Never.
	replacePolicy?: "Never" | "IfImmutable"

	// Fields that are set at creation and then left to others, such as "spec.template.spec.containers[name=app].image".
	ignore?: [...string]

	fieldManager?: string
}

// A string stands for itself.
#SecretPart: string | {
	// Random letters and digits, 32 unless `length` is given. They are made once, and again when `rotation` changes.
	generate?: {length?: int & >0, rotation?: string}

	// In place of `generate`: that key of another node's Secret.
	from?: {node!: string, key!: string}
}

#LabelSelector: {
	matchLabels?: [string]: string
	matchExpressions?: [...{
		key!:      string
		operator!: "In" | "NotIn" | "Exists" | "DoesNotExist"
		values?: [...string]
	}]
}

// Something that is wrong with an instance. An Error, the default, stops the render from being applied.
#Violation: {
	// The field that it is about, such as "spec.replicas".
	path?:     string
	message!:  string
	severity?: "Error" | "Warning" | "Info"
}

// For `#Render.instance`, which only a module that declares it is given.
#Instance: {
	labels: [string]:      string
	annotations: [string]: string
	uid: string
}
