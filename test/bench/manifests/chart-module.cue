#Input: {image: string, greeting: string, port: int}
#Render: {
	input: {metadata: _, spec: #Input}
	// No pod runs here, and helm does not wait for any.
	output: nodes: [{id: "site", chart: {name: "site", values: input.spec, patches: [{kind: "Deployment", readyWhen: []}]}}]
}
