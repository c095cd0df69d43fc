CREATE TABLE `tokens` (
	`stream` integer NOT NULL,
	`id` text PRIMARY KEY NOT NULL,
	`hash` text NOT NULL,
	`name` text NOT NULL,
	`role` text NOT NULL,
	`stacks` text,
	`created` integer NOT NULL,
	`revoked` integer
);
--> statement-breakpoint
CREATE UNIQUE INDEX `tokens_hash_unique` ON `tokens` (`hash`);--> statement-breakpoint
CREATE TABLE `lifetimes` (
	`stream` integer NOT NULL,
	`value` integer NOT NULL,
	`path` integer NOT NULL,
	`slot` integer NOT NULL,
	`start` integer NOT NULL,
	`end` integer,
	PRIMARY KEY(`stream`, `value`, `path`, `slot`, `start`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `opaque_states` (
	`stream` integer NOT NULL,
	`position` integer NOT NULL,
	PRIMARY KEY(`stream`, `position`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `search_paths` (
	`stream` integer NOT NULL,
	`id` integer NOT NULL,
	`digest` integer NOT NULL,
	`sealed` blob NOT NULL,
	PRIMARY KEY(`stream`, `id`)
);
--> statement-breakpoint
CREATE INDEX `search_paths_by_digest` ON `search_paths` (`stream`,`digest`,`id`);--> statement-breakpoint
CREATE TABLE `chunks` (
	`stream` text NOT NULL,
	`commit` text NOT NULL,
	`index` integer NOT NULL,
	`version` integer NOT NULL,
	`sealed` blob NOT NULL,
	PRIMARY KEY(`stream`, `commit`, `index`)
);
--> statement-breakpoint
CREATE TABLE `offsets` (
	`partition` integer PRIMARY KEY NOT NULL,
	`next` integer NOT NULL,
	`digest` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `drift_checks` (
	`stream` integer NOT NULL,
	`version` integer NOT NULL,
	`source` text NOT NULL,
	`signature` text,
	`actor` text NOT NULL,
	`count` integer NOT NULL,
	`time` integer NOT NULL,
	`recorded_at` integer NOT NULL,
	`last_version` integer NOT NULL,
	`last_time` integer NOT NULL,
	`last_recorded_at` integer NOT NULL,
	`state` integer,
	`refreshed` integer NOT NULL,
	`commit` integer NOT NULL,
	`part` integer NOT NULL,
	`digest` text NOT NULL,
	PRIMARY KEY(`stream`, `version`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `drift_events` (
	`stream` integer NOT NULL,
	`topic` text NOT NULL,
	`version` integer NOT NULL,
	`done` integer NOT NULL,
	PRIMARY KEY(`stream`, `topic`, `version`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `drift_outbox` (
	`stream` integer NOT NULL,
	`channel` text NOT NULL,
	`message` integer NOT NULL,
	`attempts` integer NOT NULL,
	`due` integer NOT NULL,
	PRIMARY KEY(`stream`, `channel`, `message`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `drift_outbox_by_due` ON `drift_outbox` (`due`);--> statement-breakpoint
CREATE TABLE `drift_plans` (
	`stream` integer NOT NULL,
	`version` integer NOT NULL,
	`state` integer,
	`fleet` text,
	`sealed` blob NOT NULL,
	PRIMARY KEY(`stream`, `version`)
);
--> statement-breakpoint
CREATE TABLE `drift_writes` (
	`stream` integer NOT NULL,
	`address` text NOT NULL,
	`deployment` text NOT NULL,
	`ran` integer NOT NULL,
	PRIMARY KEY(`stream`, `address`, `deployment`, `ran`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `engine_doubts` (
	`stream` integer NOT NULL,
	`address` text NOT NULL,
	`deposed` text NOT NULL,
	`action` text NOT NULL,
	`deployment` text NOT NULL,
	PRIMARY KEY(`stream`, `address`, `deposed`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `engine_reconciliations` (
	`stream` integer PRIMARY KEY NOT NULL,
	`tick` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `attachments` (
	`stream` integer NOT NULL,
	`version` integer NOT NULL,
	`kind` text NOT NULL,
	`deployment` text,
	`time` integer NOT NULL,
	`commit` integer NOT NULL,
	`part` integer NOT NULL,
	`digest` text NOT NULL,
	PRIMARY KEY(`stream`, `version`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `attachments_by_digest` ON `attachments` (`stream`,`digest`);--> statement-breakpoint
CREATE INDEX `attachments_by_deployment` ON `attachments` (`stream`,`deployment`);--> statement-breakpoint
CREATE TABLE `deployments` (
	`stream` integer NOT NULL,
	`id` text NOT NULL,
	`number` integer NOT NULL,
	`position` integer NOT NULL,
	`version` integer NOT NULL,
	`last_version` integer NOT NULL,
	`time` integer NOT NULL,
	`finished` integer,
	`approximate` integer NOT NULL,
	`actor` text NOT NULL,
	`source` text NOT NULL,
	`outcome` text NOT NULL,
	`claims` text NOT NULL,
	`intent` text NOT NULL,
	PRIMARY KEY(`stream`, `id`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `deployments_by_number` ON `deployments` (`stream`,`number`);--> statement-breakpoint
CREATE INDEX `deployments_by_time` ON `deployments` (`stream`,`time`,`number`);--> statement-breakpoint
CREATE INDEX `deployments_by_source` ON `deployments` (`stream`,`source`,`number`);--> statement-breakpoint
CREATE TABLE `locks` (
	`stream` integer PRIMARY KEY NOT NULL,
	`id` text NOT NULL,
	`held` integer NOT NULL,
	`version` integer NOT NULL,
	`actor` text NOT NULL,
	`time` integer NOT NULL,
	`operation` text NOT NULL,
	`who` text NOT NULL,
	`deployment` text
);
--> statement-breakpoint
CREATE TABLE `progress` (
	`stream` integer NOT NULL,
	`follower` text NOT NULL,
	`position` integer NOT NULL,
	PRIMARY KEY(`stream`, `follower`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `reported_secrets` (
	`stream` integer NOT NULL,
	`digest` integer NOT NULL,
	`sealed` blob NOT NULL,
	PRIMARY KEY(`stream`, `digest`)
);
--> statement-breakpoint
CREATE TABLE `revisions` (
	`stream` integer NOT NULL,
	`position` integer NOT NULL,
	`identity` integer NOT NULL,
	`slot` integer NOT NULL,
	`action` text NOT NULL,
	`offset` integer NOT NULL,
	`length` integer NOT NULL,
	`paths` text,
	PRIMARY KEY(`stream`, `position`, `identity`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `revisions_by_identity` ON `revisions` (`stream`,`identity`,`position`);--> statement-breakpoint
CREATE INDEX `revisions_by_slot` ON `revisions` (`stream`,`slot`,`position`);--> statement-breakpoint
CREATE TABLE `slots` (
	`stream` integer NOT NULL,
	`id` integer NOT NULL,
	`address` text NOT NULL,
	`deposed` text,
	`type` text NOT NULL,
	`mode` text NOT NULL,
	`provider` text NOT NULL,
	PRIMARY KEY(`stream`, `id`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `slots_by_address` ON `slots` (`stream`,`address`);--> statement-breakpoint
CREATE TABLE `state_secrets` (
	`stream` integer NOT NULL,
	`digest` integer NOT NULL,
	`sealed` blob NOT NULL,
	PRIMARY KEY(`stream`, `digest`)
);
--> statement-breakpoint
CREATE TABLE `states` (
	`stream` integer NOT NULL,
	`version` integer NOT NULL,
	`position` integer NOT NULL,
	`deployment` text NOT NULL,
	`time` integer NOT NULL,
	`format` text NOT NULL,
	`size` integer NOT NULL,
	`serial` integer,
	`lineage` text,
	`resources` integer,
	`commit` integer NOT NULL,
	`part` integer NOT NULL,
	`digest` text NOT NULL,
	PRIMARY KEY(`stream`, `version`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `states_by_position` ON `states` (`stream`,`position`);--> statement-breakpoint
CREATE INDEX `states_by_time` ON `states` (`stream`,`time`,`position`);--> statement-breakpoint
CREATE INDEX `states_by_serial` ON `states` (`stream`,`lineage`,`serial`);--> statement-breakpoint
CREATE INDEX `states_by_digest` ON `states` (`stream`,`digest`);--> statement-breakpoint
CREATE TABLE `commits` (
	`stream` integer NOT NULL,
	`version` integer NOT NULL,
	`count` integer NOT NULL,
	`id` blob NOT NULL,
	`hash` blob NOT NULL,
	PRIMARY KEY(`stream`, `version`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `parts` (
	`stream` integer NOT NULL,
	`commit` integer NOT NULL,
	`part` integer NOT NULL,
	`sealed` blob NOT NULL,
	PRIMARY KEY(`stream`, `commit`, `part`)
);
--> statement-breakpoint
CREATE TABLE `settings` (
	`name` text PRIMARY KEY NOT NULL,
	`value` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `streams` (
	`id` integer PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`version` integer NOT NULL,
	`head` blob NOT NULL,
	`wrapped_key` blob NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `streams_name_unique` ON `streams` (`name`);--> statement-breakpoint
CREATE TABLE `policy_evaluations` (
	`stream` integer PRIMARY KEY NOT NULL,
	`event` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `policy_bundles` (
	`stream` integer NOT NULL,
	`hash` text PRIMARY KEY NOT NULL,
	`event` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `policy_versions` (
	`stream` integer NOT NULL,
	`name` text NOT NULL,
	`version` integer NOT NULL,
	`policy` text NOT NULL,
	`time` integer NOT NULL,
	`actor` text NOT NULL,
	`active` integer NOT NULL,
	PRIMARY KEY(`name`, `version`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `replays` (
	`stream` integer NOT NULL,
	`id` text PRIMARY KEY NOT NULL,
	`event` integer NOT NULL,
	`time` integer NOT NULL,
	`actor` text NOT NULL,
	`replay` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `waivers` (
	`stream` integer NOT NULL,
	`id` text PRIMARY KEY NOT NULL,
	`policy` text NOT NULL,
	`stack` text NOT NULL,
	`address` text,
	`reason` text NOT NULL,
	`actor` text NOT NULL,
	`created` integer NOT NULL,
	`expires` integer NOT NULL,
	`revoked` integer
);
--> statement-breakpoint
CREATE TABLE `run_steps` (
	`stream` integer NOT NULL,
	`run` text NOT NULL,
	`address` text NOT NULL,
	`version` integer NOT NULL,
	`type` text NOT NULL,
	`data` text NOT NULL,
	PRIMARY KEY(`stream`, `run`, `address`, `version`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE TABLE `runs` (
	`stream` integer NOT NULL,
	`id` text NOT NULL,
	`status` text NOT NULL,
	`heard` integer NOT NULL,
	`decided` integer DEFAULT false NOT NULL,
	`applying` integer,
	`began` integer,
	`host` text,
	`locks` integer,
	`joined` integer DEFAULT false NOT NULL,
	PRIMARY KEY(`stream`, `id`)
) WITHOUT ROWID;
--> statement-breakpoint
CREATE INDEX `runs_by_status` ON `runs` (`stream`,`status`);--> statement-breakpoint
CREATE TABLE `receipts` (
	`stream` integer NOT NULL,
	`receipt` text NOT NULL,
	PRIMARY KEY(`stream`, `receipt`)
) WITHOUT ROWID;
