#!/usr/bin/env bash
# Fetches the Apache Kafka broker's jars into .lab/kafka, for machines with no Docker engine. Needs Maven and Java 17.
set -euo pipefail
cd "$(dirname "$0")/.."
target="${STATETAPE_LAB:-$PWD/.lab}/kafka"
version=4.3.2
[ -f "$target/kafka_2.13-$version.jar" ] && exit
project="$(mktemp -d)"
trap 'rm -rf "$project"' EXIT
cat >"$project/pom.xml" <<POM
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>statetape</groupId><artifactId>broker</artifactId><version>0</version>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>$version</version></dependency>
  </dependencies>
</project>
POM
mvn --batch-mode --quiet --file "$project/pom.xml" dependency:copy-dependencies -DoutputDirectory="$project/jars"
rm -rf "$target"
mkdir -p "$(dirname "$target")"
mv "$project/jars" "$target"
