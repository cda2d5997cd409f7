/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Lists that a member can leave in constant time. An empty one is NULL. */
#ifndef CAPIO_CORE_LINK_H
#define CAPIO_CORE_LINK_H

#include "port.h"

struct capio_link {
	struct capio_link *next;
	/* What points at this link, or NULL if nothing does. */
	struct capio_link **back;
};

static inline void capio_link_add(struct capio_link **list,
				  struct capio_link *link)
{
	*link = (struct capio_link){ *list, list };
	if (*list)
		(*list)->back = &link->next;
	*list = link;
}

/* Does nothing to a link that is in no list. */
static inline void capio_link_remove(struct capio_link *link)
{
	if (link->back)
		*link->back = link->next;
	if (link->next)
		link->next->back = link->back;
	*link = (struct capio_link){ 0 };
}

static inline void *capio_link_container(struct capio_link *link, size_t offset)
{
	return link ? (char *)link - offset : NULL;
}

/* The struct @type whose @member is @link, or NULL. */
#define capio_linked(link, type, member)           \
	((struct type *)capio_link_container(link, \
					     offsetof(struct type, member)))

#define capio_for_each_linked(item, list, type, member)                  \
	for (struct type *item = capio_linked(list, type, member); item; \
	     item = capio_linked(item->member.next, type, member))

#endif
