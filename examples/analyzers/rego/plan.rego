package plan

import data.lib.network

written contains change if {
	some change in input.resource_changes
	some action in change.change.actions
	action in {"create", "update"}
}

deny_ssh contains msg if {
	some change in written
	change.type == "aws_vpc_security_group_ingress_rule"
	network.opens(change.change.after, 22)
	msg := sprintf("%s opens SSH to the world", [change.address])
}

warn_replacement contains msg if {
	some change in input.resource_changes
	{"create", "delete"} == {action | some action in change.change.actions}
	msg := sprintf("%s is replaced", [change.address])
}
