"""An analyzer for statetape: it reads one request from each line, and prints one answer."""

import json
import sys

POLICIES = [
    {
        "name": "closed-port",
        "severity": "high",
        "types": ["aws_vpc_security_group_ingress_rule"],
        "reads": ["cidr_ipv4", "from_port", "to_port"],
    },
    {"name": "few-instances", "level": "advisory", "scope": "stack", "types": ["aws_instance"]},
]


def check_rule(rule, port):
    ports = rule["from_port"], rule["to_port"]
    covers = not all(isinstance(each, int) for each in ports) or ports[0] <= port <= ports[1]
    if rule["cidr_ipv4"] == "0.0.0.0/0" and covers:
        yield {"policy": "closed-port", "message": f"port {port} is open to the world"}


def check_stack(instances, limit):
    if len(instances) > limit:
        yield {"policy": "few-instances", "message": f"there are more than {limit} instances"}


for line in sys.stdin:
    request = json.loads(line)
    if request["method"] == "describe":
        config = request["config"]
        answer = {"policies": POLICIES}
    elif request["method"] == "resource":
        answer = {"findings": list(check_rule(request["resource"]["attributes"], config["port"]))}
    else:
        answer = {"findings": list(check_stack(request["resources"], config["maxInstances"]))}
    print(json.dumps(answer), flush=True)
