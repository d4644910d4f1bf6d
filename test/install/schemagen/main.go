// Command schemagen writes the chart's values.schema.json from its YAML source and the configuration's own schema.
package main

//go:generate go run . ../../../charts/towline/values.schema.yaml ../../../config/schema.json ../../../charts/towline/values.schema.json

import (
	"encoding/json"
	"log"
	"os"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"sigs.k8s.io/yaml"
)

func main() {
	if len(os.Args) != 4 {
		log.Fatal("usage: schemagen VALUES.yaml CONFIG.json OUT.json")
	}
	values := must(yaml.YAMLToJSON(must(os.ReadFile(os.Args[1]))))
	config := must(jsonpatch.MergePatch(must(os.ReadFile(os.Args[2])), []byte(`{"$schema": null, "$id": null}`)))
	merged := must(jsonpatch.MergePatch(values, []byte(`{"properties": {"config": `+string(config)+`}}`)))
	// A round trip through YAML sorts the keys, so that the file changes only when its content does.
	sorted := must(json.MarshalIndent(json.RawMessage(must(yaml.YAMLToJSON(merged))), "", "  "))
	if err := os.WriteFile(os.Args[3], append(sorted, '\n'), 0o644); err != nil {
		log.Fatal(err)
	}
}

func must(data []byte, err error) []byte {
	if err != nil {
		log.Fatal(err)
	}
	return data
}
