package lib.network

opens(rule, port) if {
	rule.cidr_ipv4 == "0.0.0.0/0"
	rule.from_port <= port
	port <= rule.to_port
}
