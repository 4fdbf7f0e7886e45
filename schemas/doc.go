// Package schemas is the contract between the services: the subjects that messages travel on, and
// the Arrow schemas of graphs and results, with their codecs. docs/wire.md describes it for other
// languages. Its subpackages hold the experiment file and the ClickHouse tables.
package schemas
