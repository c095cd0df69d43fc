import { program } from "statetape/engine";
import dnsProvider from "./dns-provider.ts";

export default program(({ provider, output }) => {
  const dns = provider(dnsProvider, { url: process.env.DNS_URL!, token: process.env.DNS_TOKEN! });
  const web = dns.resource("dns_record", "web", { name: "web.example.com", values: ["192.0.2.10", "192.0.2.11"] });
  dns.resource("dns_record", "www", { name: "www.example.com", type: "CNAME", values: [web.name] });
  output("web", web.id);
});
