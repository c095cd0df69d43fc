package network

resource: aws_vpc_security_group_ingress_rule: {
	from_port: int | null
	if from_port == 22 {
		cidr_ipv4: null | !="0.0.0.0/0"
	}
}

overlay: "*-prod": aws_instance: instance_type: "t3.micro" | "t3.nano"
