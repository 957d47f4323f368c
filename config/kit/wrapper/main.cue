package %PACKAGE%

import "trimtab.dev/platform"

// #Input, in input.cue, is what the spec of a %KIND% may hold. Cut it down to what developers should see.
#Render: {
	input: {
		metadata: {name: string, namespace: string}
		spec: #Input
	}

%SPEC_ALIAS%	output: platform.#Output & {
		nodes: %NODES%
	}
}
