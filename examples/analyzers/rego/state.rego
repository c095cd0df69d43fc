package state

violation_size contains {"msg": msg, "resource": name} if {
	some block in input.resources
	block.type == "aws_instance"
	some instance in block.instances
	not instance.attributes.instance_type in data.instance_types
	name := sprintf("%s.%s", [block.type, block.name])
	msg := sprintf("%s is a %s", [name, instance.attributes.instance_type])
}
