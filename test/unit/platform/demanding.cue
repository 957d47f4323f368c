package demanding

import (
	"list"
	"strings"
)

#Port: int & >0 & <65536
#Tree: {name: string, children?: [...#Tree]}

// One variable.
#Variable: {name: string & !="", value?: string}

// Everything that a schema should keep.
#Input: {
	image: string & =~#"^\w+$"# & strings.MinRunes(2)
	// Where it listens.
	port:   #Port | *80
	owner!: string
	mode:   *"plain" | "tls"
	if mode == "tls" {
		certificate: string
	}
	size: *"1Gi" | =~"^[0-9]+Gi$"
	host: *"\(image).example.com" | string
	args: *["serve"] | [...string]
	env: [...#Variable] & list.MaxItems(8)
	labels: [string]: string
	resources: cpu: string | *"1"
	target?: int | string
	ratio?:  number & >=-0.5 & !=3
	note?:   null | string @remark(why="a (b)")
	open?: {a?: int, ...}
	any?:  _
	tree?: #Tree
	volume: {kind: "disk", gigabytes: int} | *{kind: "memory"}
}

#Render: {
	input: {metadata: {name: string, namespace: string}, spec: #Input}
	output: nodes: []
}
