name: web
runtime: nodejs
main: index.cjs
description: A security group with one inline rule, and a second rule as a resource of its own
