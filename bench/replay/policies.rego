# The benchmark's three policies, for one state. Every set is a complete rule, which OPA builds once and then indexes.
package replay

blocks := input.resources

of(type) := [[block.name, block.instances[_].attributes] | block := blocks[_]; block.type == type]

instances := of("aws_instance")

groups := of("aws_security_group")

public_tables := {route.route_table_id |
	some [_, route] in of("aws_route")
	startswith(route.gateway_id, "igw-")
} | {table.id |
	some [_, table] in of("aws_route_table")
	startswith(table.route[_].gateway_id, "igw-")
}

public_subnets := {link.subnet_id |
	some [_, link] in of("aws_route_table_association")
	public_tables[link.route_table_id]
}

admits_ssh(protocol, _, _) if protocol == "-1"

admits_ssh("tcp", from, to) if {
	from <= 22
	to >= 22
}

open_groups := {rule.security_group_id |
	some [_, rule] in of("aws_vpc_security_group_ingress_rule")
	rule.cidr_ipv4 == "0.0.0.0/0"
	admits_ssh(rule.ip_protocol, rule.from_port, rule.to_port)
} | {group.id |
	some [_, group] in groups
	some rule in group.ingress
	"0.0.0.0/0" in rule.cidr_blocks
	admits_ssh(rule.protocol, rule.from_port, rule.to_port)
}

# OPA sees one state at a time, so it only lists the versions, and the benchmark compares them at no cost to it.
result := {
	"public": [name | some [name, instance] in instances; public_subnets[instance.subnet_id]],
	"ssh": [name | some [name, group] in groups; open_groups[group.id]],
	"versions": {name: instance.tags.AppVersion | some [name, instance] in instances},
}

released := [concat(".", [block.type, block.name]) |
	block := blocks[_]
	endswith(block.instances[_].attributes.tags.Release, "0")
]
